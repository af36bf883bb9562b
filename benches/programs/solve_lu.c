/* LU factorization without pivoting.
 * Style: right-looking, with the multiplier in a local variable. */
#include "bench.h"

NOINLINE void kernel(int n, double *a)
{
    for (int k = 0; k < n - 1; k++)
        for (int i = k + 1; i < n; i++) {
            double factor = a[i * n + k] / a[k * n + k];
            a[i * n + k] = factor;
            for (int j = k + 1; j < n; j++)
                a[i * n + j] -= factor * a[k * n + j];
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 350, 1700), reps = bench_size(1, 60, 1);
    double *start = BENCH_NEW(double, n * n), *a = BENCH_NEW(double, n * n);
    bench_fill_f64(start, n * n, -1, 1);
    for (int i = 0; i < n; i++)
        start[i * n + i] += n;

    for (int r = 0; r < reps; r++) {
        memcpy(a, start, n * n * sizeof *a);
        bench_start();
        kernel(n, a);
        bench_stop();
    }

    bench_output_f64(a, n * n);
    return bench_report();
}
