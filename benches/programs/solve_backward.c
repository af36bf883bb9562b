/* Back substitution for many right-hand sides.
 * Style: one system after another, with a loop that counts down. */
#include "bench.h"

NOINLINE void kernel(int n, int systems, double u[n][n], double b[n][systems])
{
    for (int s = 0; s < systems; s++)
        for (int i = n - 1; i >= 0; i--) {
            double x = b[i][s];
            for (int j = i + 1; j < n; j++)
                x -= u[i][j] * b[j][s];
            b[i][s] = x / u[i][i];
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 250, 1000), systems = bench_size(11, 200, 700);
    int reps = bench_size(1, 40, 1);
    double *u = BENCH_NEW(double, n * n), *start = BENCH_NEW(double, n * systems);
    double *b = BENCH_NEW(double, n * systems);
    bench_fill_f64(u, n * n, -1, 1);
    bench_fill_f64(start, n * systems, -1, 1);
    for (int i = 0; i < n; i++)
        u[i * n + i] += n;

    for (int r = 0; r < reps; r++) {
        memcpy(b, start, n * systems * sizeof *b);
        bench_start();
        kernel(n, systems, (void *)u, (void *)b);
        bench_stop();
    }

    bench_output_f64(b, n * systems);
    return bench_report();
}
