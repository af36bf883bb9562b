/* Math calls set errno on bad input: the caller's errno must reflect the last
   failing call in source order, and stay zero when a guard skips the bad input. */
#include <errno.h>
#include <math.h>
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, double floor_at, double x[n][n], int e[n][n], double out[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if (x[i][j] >= floor_at) out[i][j] = ldexp(sqrt(x[i][j]), e[i][j]);
}

int main(void) {
  int n = rt(200);
  for (int t = 0; t < 5; t++) {
    double (*x)[n] = (void *)reals(n * n), (*out)[n] = mem(sizeof(double) * n * n);
    int (*e)[n] = mem(sizeof(int) * n * n);
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) x[i][j] = fabs(x[i][j]) + 1.0;
    if (t == 1 || t == 4) x[150][150] = -1.0;
    if (t == 2) { x[190][3] = -1.0; e[2][180] = 5000; }
    if (t == 3) { e[190][3] = 5000; x[2][180] = -1.0; }
    errno = 0;
    kernel(n, rt(t == 4 ? 0 : -9), x, e, out);
    int err = errno;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (isnan(out[i][j])) out[i][j] = -12345.0; /* the sign of a NaN is unspecified */
    printf("%s ", err == 0 ? "none" : err == EDOM ? "EDOM" : err == ERANGE ? "ERANGE" : "other");
    show("out", out, sizeof(double) * n * n);
    free(x); free(e); free(out);
  }
  return 0;
}
