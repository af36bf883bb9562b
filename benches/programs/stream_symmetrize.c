/* Makes a square matrix symmetric, in place.
 * Style: a triangular nest that touches both halves. */
#include "bench.h"

NOINLINE void kernel(int n, double *a)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            double mean = 0.5 * (a[i * n + j] + a[j * n + i]);
            a[i * n + j] = a[j * n + i] = mean;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 360, 4000), reps = bench_size(1, 3000, 6);
    double *a = BENCH_NEW(double, n * n);
    bench_fill_f64(a, n * n, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, a);
    bench_stop();

    bench_output_f64(a, n * n);
    return bench_report();
}
