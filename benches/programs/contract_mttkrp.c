/* A three-way tensor times two factor matrices, as in a CP decomposition.
 * Style: four loops around one update. */
#include "bench.h"

NOINLINE void kernel(int ni, int nj, int nk, int rank, const double *t, const double *b,
                     const double *c, double *a)
{
    for (int i = 0; i < ni; i++)
        for (int r = 0; r < rank; r++)
            for (int j = 0; j < nj; j++)
                for (int k = 0; k < nk; k++)
                    a[i * rank + r] += t[(i * nj + j) * nk + k] * b[j * rank + r] * c[k * rank + r];
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(7, 48, 200), rank = bench_size(5, 16, 32), reps = bench_size(1, 100, 1);
    double *t = BENCH_NEW(double, n * n * n);
    bench_fill_f64(t, n * n * n, -1, 1);
    double *b = BENCH_NEW(double, n * rank);
    bench_fill_f64(b, n * rank, -1, 1);
    double *c = BENCH_NEW(double, n * rank);
    bench_fill_f64(c, n * rank, -1, 1);
    double *a = BENCH_NEW(double, n * rank);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, n, n, rank, t, b, c, a);
    bench_stop();

    bench_output_f64(a, n * rank);
    return bench_report();
}
