/* Minimum and maximum written with comparisons are not commutative for NaN and
   signed zeros, and a sum that starts from -0.0 must not start from +0.0. */
#include <math.h>
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, double a[n][n], double *lo, double *hi, double *sum, double *all) {
  for (int j = 0; j < n; j++) {
    lo[j] = hi[j] = a[0][j];
    sum[j] = -0.0;
    for (int i = 0; i < n; i++) {
      lo[j] = a[i][j] < lo[j] ? a[i][j] : lo[j]; /* skips a later NaN, keeps the first zero */
      hi[j] = hi[j] > a[i][j] ? hi[j] : a[i][j]; /* restarts at a NaN, keeps the last zero */
      sum[j] += a[i][j];
    }
  }
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) *all = *all > a[i][j] ? *all : a[i][j];
}

int main(void) {
  int n = rt(210);
  for (int t = 0; t < 4; t++) {
    double (*a)[n] = (void *)reals(n * n), *r = reals(3 * n), all = -INFINITY;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        if (t == 1 && rnd() % 150 == 0) a[i][j] = NAN;
        if (t == 2) a[i][j] = rnd() % 2 ? 0.0 : -0.0;
        if (t == 3) a[i][j] = -0.0;
      }
    kernel(n, a, r, r + n, r + 2 * n, &all);
    for (int k = 0; k < 3 * n; k++)
      if (isnan(r[k])) r[k] = 12345.0; /* the sign of a NaN is unspecified */
    printf("%a ", isnan(all) ? 12345.0 : all);
    show("columns", r, sizeof *r * 3 * n);
    free(a); free(r);
  }
  return 0;
}
