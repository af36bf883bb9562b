/* Red-black Gauss-Seidel sweeps for a Poisson problem.
 * Style: an inner loop of step 2, whose start depends on the colour. */
#include "bench.h"

NOINLINE void kernel(int sweeps, int n, float u[n][n], float f[n][n])
{
    for (int s = 0; s < sweeps; s++)
        for (int colour = 0; colour < 2; colour++)
            for (int i = 1; i < n - 1; i++)
                for (int j = 1 + (i + colour) % 2; j < n - 1; j += 2)
                    u[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] -
                                       f[i][j]);
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(19, 350, 3000), sweeps = bench_size(3, 50, 30), reps = bench_size(1, 50, 1);
    float *u = BENCH_NEW(float, n * n), *f = BENCH_NEW(float, n * n);
    bench_fill_f32(u, n * n, 1, 2);
    bench_fill_f32(f, n * n, -0.01, 0.01);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(sweeps, n, (void *)u, (void *)f);
    bench_stop();

    bench_output_f32(u, n * n);
    return bench_report();
}
