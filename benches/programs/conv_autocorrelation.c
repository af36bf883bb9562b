/* The autocorrelation of a signal.
 * Style: one long sum for each lag. */
#include "bench.h"

NOINLINE void kernel(int n, int lags, const double *x, double *r)
{
    for (int lag = 0; lag < lags; lag++) {
        double sum = 0;
        for (int i = lag; i < n; i++)
            sum += x[i] * x[i - lag];
        r[lag] = sum;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(41, 100000, 1000000), lags = bench_size(9, 33, 300), reps = bench_size(1, 60, 1);
    double *x = BENCH_NEW(double, n);
    bench_fill_f64(x, n, -1, 1);
    double *sums = BENCH_NEW(double, lags);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, lags, x, sums);
    bench_stop();

    bench_output_f64(sums, lags);
    return bench_report();
}
