/* Band matrix times vector, with increments. */
#include "bench.h"

NOINLINE void kernel(int n, int kl, int ku, const double *a, int lda, const double *x, int incx, double *y, int incy) {
    for (int j = 0; j < n; j++) {
        double t = 0.5 * x[j * incx];
        int lo = j > ku ? j - ku : 0, hi = j + kl < n ? j + kl + 1 : n;
        for (int i = lo; i < hi; i++)
            y[i * incy] += t * a[j * lda + ku + i - j];
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(17, 300, 380000);
    int k = bench_size(2, 2, 31);
    int inc = bench_size(2, 2, 1);
    int reps = bench_size(2, 25633, 2);
    double *a = BENCH_NEW(double, n * (2 * k + 2));
    for (int i = 0; i < n * (2 * k + 2); i++)
        a[i] = (double)bench_real(-1, 1);
    double *x = BENCH_NEW(double, n * inc);
    for (int i = 0; i < n * inc; i++)
        x[i] = (double)bench_real(-1, 1);
    double *y = BENCH_NEW(double, n * inc);
    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, k, k, a, 2 * k + 2, x, inc, y, inc);
    bench_stop();
    for (int i = 0; i < n * inc; i++)
        bench_record(&y[i], sizeof *y, (double)y[i]);
    return bench_report();
}
