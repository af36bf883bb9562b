/* A box blur of any radius, by running sums along rows and then along columns.
 * Style: two nests, the second of which walks down the columns. */
#include "bench.h"

NOINLINE void kernel(int h, int w, int radius, const float *in, float *rows, float *out)
{
    int span = 2 * radius + 1;
    for (int y = 0; y < h; y++) {
        float sum = 0;
        for (int x = 0; x < span; x++)
            sum += in[y * w + x];
        for (int x = radius + 1; x < w - radius; x++) {
            sum += in[y * w + x + radius] - in[y * w + x - radius - 1];
            rows[y * w + x] = sum / span;
        }
    }
    for (int x = 0; x < w; x++) {
        float sum = 0;
        for (int y = 0; y < span; y++)
            sum += rows[y * w + x];
        for (int y = radius + 1; y < h - radius; y++) {
            sum += rows[(y + radius) * w + x] - rows[(y - radius - 1) * w + x];
            out[y * w + x] = sum / span;
        }
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(13, 270, 2160), w = bench_size(21, 320, 3840);
    int radius = bench_size(2, 5, 9), reps = bench_size(1, 1000, 4);
    float *in = BENCH_NEW(float, h * w), *rows = BENCH_NEW(float, h * w);
    float *out = BENCH_NEW(float, h * w);
    bench_fill_f32(in, h * w, 0, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, radius, in, rows, out);
    bench_stop();

    bench_output_f32(out, h * w);
    return bench_report();
}
