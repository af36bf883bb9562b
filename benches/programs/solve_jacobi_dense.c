/* Jacobi iterations for a dense system.
 * Style: a sum that skips the diagonal. */
#include "bench.h"

NOINLINE void kernel(int steps, int n, const double *a, const double *b, double *x, double *next)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) {
            double sum = b[i];
            for (int j = 0; j < n; j++)
                if (j != i)
                    sum -= a[i * n + j] * x[j];
            next[i] = sum / a[i * n + i];
        }
        memcpy(x, next, n * sizeof *x);
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 350, 1800), steps = bench_size(3, 100, 70), reps = bench_size(1, 15, 1);
    double *a = BENCH_NEW(double, n * n);
    bench_fill_f64(a, n * n, -1, 1);
    for (int i = 0; i < n; i++)
        a[i * n + i] += n;
    double *b = BENCH_NEW(double, n);
    bench_fill_f64(b, n, -1, 1);
    double *x = BENCH_NEW(double, n);
    double *next = BENCH_NEW(double, n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, n, a, b, x, next);
    bench_stop();

    bench_output_f64(x, n);
    return bench_report();
}
