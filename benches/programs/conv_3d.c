/* A dense filter on a volume.
 * Style: a window of constant size 5, in arrays of variable length. */
#include "bench.h"

NOINLINE void kernel(int n, float in[n][n][n], float weight[5][5][5], float out[n][n][n])
{
    for (int z = 2; z < n - 2; z++)
        for (int y = 2; y < n - 2; y++)
            for (int x = 2; x < n - 2; x++) {
                float sum = 0;
                for (int a = 0; a < 5; a++)
                    for (int b = 0; b < 5; b++)
                        for (int c = 0; c < 5; c++)
                            sum += weight[a][b][c] * in[z + a - 2][y + b - 2][x + c - 2];
                out[z][y][x] = sum;
            }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(13, 50, 160), reps = bench_size(1, 40, 1);
    float *in = BENCH_NEW(float, n * n * n);
    bench_fill_f32(in, n * n * n, -1, 1);
    float *weight = BENCH_NEW(float, 125);
    bench_fill_f32(weight, 125, -1, 1);
    float *out = BENCH_NEW(float, n * n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, (void *)in, (void *)weight, (void *)out);
    bench_stop();

    bench_output_f32(out, n * n * n);
    return bench_report();
}
