/* The inverse of a lower triangular matrix.
 * Style: column by column, with a sum that starts at the diagonal. */
#include "bench.h"

NOINLINE void kernel(int n, const double *l, double *inverse)
{
    for (int j = 0; j < n; j++) {
        inverse[j * n + j] = 1 / l[j * n + j];
        for (int i = j + 1; i < n; i++) {
            double sum = 0;
            for (int k = j; k < i; k++)
                sum -= l[i * n + k] * inverse[k * n + j];
            inverse[i * n + j] = sum / l[i * n + i];
        }
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 260, 1200), reps = bench_size(1, 60, 1);
    double *l = BENCH_NEW(double, n * n);
    bench_fill_f64(l, n * n, -1, 1);
    for (int i = 0; i < n; i++)
        l[i * n + i] += n;
    double *inverse = BENCH_NEW(double, n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, l, inverse);
    bench_stop();

    bench_output_f64(inverse, n * n);
    return bench_report();
}
