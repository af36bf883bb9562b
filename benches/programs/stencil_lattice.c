/* Lattice Boltzmann on nine velocities: streaming and collision in one pass.
 * Style: constant tables of directions, and a small local array. */
#include "bench.h"

static const int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const float weight[9] = {4 / 9.f,  1 / 9.f,  1 / 9.f,  1 / 9.f, 1 / 9.f,
                                1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};

NOINLINE void kernel(int h, int w, float from[9][h][w], float to[9][h][w])
{
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            float f[9], rho = 0, ux = 0, uy = 0;
            for (int q = 0; q < 9; q++) {
                f[q] = from[q][y - cy[q]][x - cx[q]];
                rho += f[q], ux += cx[q] * f[q], uy += cy[q] * f[q];
            }
            ux /= rho, uy /= rho;
            for (int q = 0; q < 9; q++) {
                float cu = 3 * (cx[q] * ux + cy[q] * uy);
                float rest = weight[q] * rho * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
                to[q][y][x] = f[q] + 1.2f * (rest - f[q]);
            }
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(13, 120, 1000), reps = bench_size(1, 1000, 15);
    float *from = BENCH_NEW(float, 9 * n * n);
    bench_fill_f32(from, 9 * n * n, 0.1, 0.2);
    float *to = BENCH_NEW(float, 9 * n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, n, (void *)from, (void *)to);
    bench_stop();

    bench_output_f32(to, 9 * n * n);
    return bench_report();
}
