/* Cholesky factorization into a second matrix.
 * Style: one inner loop for the diagonal and the rest, and a test between them. */
#include "bench.h"

NOINLINE void kernel(int n, const double *a, double *l)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            double sum = 0;
            for (int k = 0; k < j; k++)
                sum += l[i * n + k] * l[j * n + k];
            if (i == j)
                l[i * n + j] = sqrt(a[i * n + i] - sum);
            else
                l[i * n + j] = (a[i * n + j] - sum) / l[j * n + j];
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 350, 1400), reps = bench_size(1, 40, 1);
    double *start = BENCH_NEW(double, n * n), *a = BENCH_NEW(double, n * n);
    bench_fill_f64(start, n * n, -1, 1);
    for (int i = 0; i < n; i++)
        start[i * n + i] += n;

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, start, a);
    bench_stop();

    bench_output_f64(a, n * n);
    return bench_report();
}
