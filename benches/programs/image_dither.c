/* Floyd-Steinberg dithering.
 * Style: each pixel pushes its error to four neighbours. */
#include "bench.h"

NOINLINE void kernel(int h, int w, float image[h][w], uint8_t out[h][w])
{
    for (int y = 0; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            float level = image[y][x] > 0.5f ? 1 : 0, error = image[y][x] - level;
            out[y][x] = level;
            image[y][x + 1] += error * (7 / 16.f);
            image[y + 1][x - 1] += error * (3 / 16.f);
            image[y + 1][x] += error * (5 / 16.f);
            image[y + 1][x + 1] += error * (1 / 16.f);
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(13, 400, 2160), w = bench_size(21, 500, 3840), reps = bench_size(1, 150, 4);
    float *start = BENCH_NEW(float, h * w);
    bench_fill_f32(start, h * w, 0, 1);
    float *image = BENCH_NEW(float, h * w);
    uint8_t *out = BENCH_NEW(uint8_t, h * w);

    for (int r = 0; r < reps; r++) {
        memcpy(image, start, h * w * sizeof *image);
        bench_start();
        kernel(h, w, (void *)image, (void *)out);
        bench_stop();
    }

    bench_output_u8(out, h * w);
    bench_output_f32(image, h * w);
    return bench_report();
}
