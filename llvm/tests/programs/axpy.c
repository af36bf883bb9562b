int printf(const char *, ...);

__attribute__((noinline)) void axpy(long n, const double *restrict x, double *restrict y) {
  for (long i = 0; i < n; i++) y[i] += 2 * x[i];
}

__attribute__((noinline)) void caller(long n, const double *x, double *y) { axpy(n, x, y); }

int main(void) {
  double x[40], y[40];
  for (volatile int i = 0; i < 40; i++) x[i] = i / 7.0, y[i] = 1;
  for (volatile int n = 0; n < 40; n++) caller(n, x, y);
  for (int i = 0; i < 40; i++) printf("%a\n", y[i]);
}
