/* Many products of small matrices.
 * Style: arrays of a size that is known at compile time. */
#include "bench.h"

#define N 24

NOINLINE void kernel(int count, double a[][N][N], double b[][N][N], double c[][N][N])
{
    for (int m = 0; m < count; m++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++) {
                c[m][i][j] = 0;
                for (int k = 0; k < N; k++)
                    c[m][i][j] += a[m][i][k] * b[m][k][j];
            }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int count = bench_size(3, 70, 4000), reps = bench_size(1, 400, 8);
    double *a = BENCH_NEW(double, count * N * N), *b = BENCH_NEW(double, count * N * N);
    double *c = BENCH_NEW(double, count * N * N);
    bench_fill_f64(a, count * N * N, -1, 1);
    bench_fill_f64(b, count * N * N, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(count, (void *)a, (void *)b, (void *)c);
    bench_stop();

    bench_output_f64(c, count * N * N);
    return bench_report();
}
