/* Each nest has the accesses of a matrix product but differs in its domain, order or
   operator; a pattern matcher must not replace it with a plain product. */
#include "hazard.h"

#define ARGS int n, double c[n][n], double a[n][n], double b[n][n]

__attribute__((noinline))
void kernel_plain(ARGS) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}

__attribute__((noinline))
void kernel_triangular(ARGS) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = j; k <= i; k++) c[i][j] += a[i][k] * b[k][j];
}

__attribute__((noinline))
void kernel_backwards(ARGS) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = n - 1; k >= 0; k--) c[i][j] += a[i][k] * b[k][j];
}

__attribute__((noinline))
void kernel_decay(ARGS) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] = c[i][j] * 0.99 + a[i][k] * b[k][j];
}

__attribute__((noinline))
void kernel_off_diagonal(ARGS) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        if (k != i) c[i][j] += a[i][k] * b[k][j];
}

__attribute__((noinline))
void kernel_extra_factor(ARGS) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j] * a[k][j];
}

int main(void) {
  int n = rt(133);
  void (*const run[6])(ARGS) = {kernel_plain, kernel_triangular,   kernel_backwards,
                                kernel_decay, kernel_off_diagonal, kernel_extra_factor};
  static const char *const name[6] = {"plain", "triangular",   "backwards",
                                      "decay", "off-diagonal", "extra factor"};
  void *a = reals(n * n), *b = reals(n * n);
  for (int t = 0; t < 6; t++) {
    void *c = reals(n * n);
    run[t](n, c, a, b);
    show(name[t], c, sizeof(double) * n * n);
    free(c);
  }
  free(a); free(b);
  return 0;
}
