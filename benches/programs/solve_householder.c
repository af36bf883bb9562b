/* QR factorization by Householder reflections.
 * Style: column by column, in a row-major matrix. */
#include "bench.h"

NOINLINE void kernel(int m, int n, double *a, double *diagonal)
{
    for (int k = 0; k < n; k++) {
        double norm = 0;
        for (int i = k; i < m; i++)
            norm += a[i * n + k] * a[i * n + k];
        norm = a[k * n + k] < 0 ? -sqrt(norm) : sqrt(norm);
        for (int i = k; i < m; i++)
            a[i * n + k] /= norm;
        a[k * n + k] += 1;
        for (int j = k + 1; j < n; j++) {
            double s = 0;
            for (int i = k; i < m; i++)
                s += a[i * n + k] * a[i * n + j];
            s = -s / a[k * n + k];
            for (int i = k; i < m; i++)
                a[i * n + j] += s * a[i * n + k];
        }
        diagonal[k] = -norm;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(23, 380, 900), n = bench_size(17, 330, 700), reps = bench_size(1, 10, 1);
    double *start = BENCH_NEW(double, m * n), *a = BENCH_NEW(double, m * n);
    double *diagonal = BENCH_NEW(double, n);
    bench_fill_f64(start, m * n, -1, 1);

    for (int r = 0; r < reps; r++) {
        memcpy(a, start, m * n * sizeof *a);
        bench_start();
        kernel(m, n, a, diagonal);
        bench_stop();
    }

    bench_output_f64(a, m * n);
    bench_output_f64(diagonal, n);
    return bench_report();
}
