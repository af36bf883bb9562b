/* A division that would trap (by zero, or INT_MIN by -1) sits behind a condition.
   It must not be executed early, even when it is invariant or forms a loop bound. */
#include <limits.h>
#include "hazard.h"

__attribute__((noinline))
void kernel_data(int n, int num[n][n], int den[n][n], int out[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if (den[i][j] > 0 || (den[i][j] < 0 && num[i][j] != INT_MIN))
        out[i][j] = num[i][j] / den[i][j];
}

__attribute__((noinline))
void kernel_invariant(int n, int p, int q, int flag[n], int out[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (flag[j]) out[j][i] ^= p / q;
}

__attribute__((noinline))
void kernel_bound(int n, int from, int p, int q, int out[n][n]) {
  for (int i = 0; i < n; i++) {
    out[0][i] ^= i;
    if (i >= from)
      for (int j = 0; j < p / q; j++) out[j][i] ^= i + j;
  }
}

int main(void) {
  int n = rt(200);
  size_t bytes = sizeof(int) * n * n;
  int (*num)[n] = mem(bytes), (*den)[n] = mem(bytes), (*out)[n] = mem(bytes);
  int *off = mem(n * sizeof *off);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      num[i][j] = rnd() % 4 ? (int)(rnd() % 9999) - 5000 : INT_MIN;
      den[i][j] = (int)(rnd() % 7) - 3;
    }
  kernel_data(n, num, den, out);                      show("data", out, bytes);
  kernel_invariant(n, rt(900), rt(7), den[0], out);   show("invariant", out, bytes);
  kernel_invariant(n, rt(900), rt(0), off, out);
  kernel_invariant(n, rt(INT_MIN), rt(-1), off, out); show("invariant skipped", out, bytes);
  kernel_bound(n, rt(10), rt(900), rt(7), out);       show("bound", out, bytes);
  fflush(stdout);
  kernel_bound(n, n, rt(900), rt(0), out);            show("bound by zero", out, bytes);
  fflush(stdout);
  kernel_bound(n, n, rt(INT_MIN), rt(-1), out);       show("bound overflows", out, bytes);
  free(num); free(den); free(out); free(off);
  return 0;
}
