/* Diffusion in a channel five cells wide.
 * Style: a general 2D stencil with swapped pointers. */
#include "bench.h"

NOINLINE void kernel(int steps, int h, int w, float *u, float *v)
{
    for (int t = 0; t < steps; t++) {
        for (int y = 1; y < h - 1; y++)
            for (int x = 1; x < w - 1; x++) {
                int p = y * w + x;
                v[p] = 0.4f * u[p] + 0.15f * (u[p - 1] + u[p + 1] + u[p - w] + u[p + w]);
            }
        float *old = u;
        u = v;
        v = old;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(23, 18000, 60000);
    int w = bench_size(5, 7, 7);
    int steps = bench_size(4, 50, 100);
    int reps = bench_size(1, 15, 4);
    float *u = BENCH_NEW(float, h * w);
    bench_fill_f32(u, h * w, 1, 2);
    float *v = BENCH_NEW(float, h * w);
    bench_fill_f32(v, h * w, 1, 2);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, h, w, u, v);
    bench_stop();

    bench_output_f32(u, h * w);
    bench_output_f32(v, h * w);
    return bench_report();
}
