/* A one-dimensional electromagnetic wave, with two staggered fields.
 * Style: a loop for each field. */
#include "bench.h"

NOINLINE void kernel(int steps, int n, float *e, float *h, const float *ce)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n - 1; i++)
            h[i] += 0.5f * (e[i + 1] - e[i]);
        for (int i = 1; i < n - 1; i++)
            e[i] += ce[i] * (h[i] - h[i - 1]);
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(37, 85000, 6000000), steps = bench_size(5, 500, 100);
    int reps = bench_size(1, 25, 1);
    float *e = BENCH_NEW(float, n), *h = BENCH_NEW(float, n), *ce = BENCH_NEW(float, n);
    bench_fill_f32(e, n, -1, 1);
    bench_fill_f32(ce, n, 0.3, 0.5);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, n, e, h, ce);
    bench_stop();

    bench_output_f32(e, n);
    bench_output_f32(h, n);
    return bench_report();
}
