/* LU factorization with partial pivoting.
 * Style: a search for the pivot and an exchange of rows in each step. */
#include "bench.h"

NOINLINE void kernel(int n, double a[n][n], int *pivots)
{
    for (int k = 0; k < n; k++) {
        int p = k;
        for (int i = k + 1; i < n; i++)
            if (fabs(a[i][k]) > fabs(a[p][k]))
                p = i;
        pivots[k] = p;
        for (int j = 0; j < n; j++) {
            double t = a[k][j];
            a[k][j] = a[p][j];
            a[p][j] = t;
        }
        for (int i = k + 1; i < n; i++) {
            a[i][k] /= a[k][k];
            for (int j = k + 1; j < n; j++)
                a[i][j] -= a[i][k] * a[k][j];
        }
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 350, 1500), reps = bench_size(1, 60, 1);
    double *start = BENCH_NEW(double, n * n);
    bench_fill_f64(start, n * n, -1, 1);
    double *a = BENCH_NEW(double, n * n);
    int32_t *pivots = BENCH_NEW(int32_t, n);

    for (int r = 0; r < reps; r++) {
        memcpy(a, start, n * n * sizeof *a);
        bench_start();
        kernel(n, (void *)a, pivots);
        bench_stop();
    }

    bench_output_f64(a, n * n);
    return bench_report();
}
