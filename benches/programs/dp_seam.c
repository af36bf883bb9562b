/* The cheapest vertical seams of an image.
 * Style: each row takes the least of three cells above, with tests at the borders. */
#include "bench.h"

NOINLINE void kernel(int h, int w, const float *energy, float *cost)
{
    for (int y = 1; y < h; y++)
        for (int x = 0; x < w; x++) {
            float least = cost[(y - 1) * w + x];
            if (x > 0 && cost[(y - 1) * w + x - 1] < least)
                least = cost[(y - 1) * w + x - 1];
            if (x < w - 1 && cost[(y - 1) * w + x + 1] < least)
                least = cost[(y - 1) * w + x + 1];
            cost[y * w + x] = energy[y * w + x] + least;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(13, 320, 2160), w = bench_size(21, 400, 3840), reps = bench_size(1, 600, 10);
    float *energy = BENCH_NEW(float, h * w);
    bench_fill_f32(energy, h * w, 0, 1);
    float *cost = BENCH_NEW(float, h * w);
    bench_fill_f32(cost, h * w, 0, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, energy, cost);
    bench_stop();

    bench_output_f32(cost, h * w);
    return bench_report();
}
