/* Heat diffusion on a plate.
 * Style: each step is computed into a second grid, and copied back. */
#include "bench.h"

NOINLINE void kernel(int steps, int ny, int nx, float alpha, float u[ny][nx], float next[ny][nx])
{
    for (int t = 0; t < steps; t++) {
        for (int y = 1; y < ny - 1; y++)
            for (int x = 1; x < nx - 1; x++)
                next[y][x] = u[y][x] + alpha * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] +
                                                u[y][x + 1] - 4 * u[y][x]);
        for (int y = 1; y < ny - 1; y++)
            for (int x = 1; x < nx - 1; x++)
                u[y][x] = next[y][x];
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int ny = bench_size(11, 340, 3000), nx = bench_size(23, 370, 3100);
    int steps = bench_size(5, 100, 60), reps = bench_size(1, 60, 1);
    float *u = BENCH_NEW(float, ny * nx), *next = BENCH_NEW(float, ny * nx);
    bench_fill_f32(u, ny * nx, 1, 2);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, ny, nx, 0.2f, (void *)u, (void *)next);
    bench_stop();

    bench_output_f32(u, ny * nx);
    return bench_report();
}
