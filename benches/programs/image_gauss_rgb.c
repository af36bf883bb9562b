/* A separable Gaussian blur of an interleaved 8-bit colour image.
 * Style: a filter of run-time radius, with clamped borders and a float temporary. */
#include "bench.h"

static int clamp(int v, int last)
{
    return v < 0 ? 0 : v > last ? last : v;
}

NOINLINE void kernel(int h, int w, int radius, const float *weight, const uint8_t *in, float *tmp,
                     uint8_t *out)
{
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            for (int c = 0; c < 3; c++) {
                float sum = 0;
                for (int k = -radius; k <= radius; k++)
                    sum += weight[k + radius] * in[(y * w + clamp(x + k, w - 1)) * 3 + c];
                tmp[(y * w + x) * 3 + c] = sum;
            }
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            for (int c = 0; c < 3; c++) {
                float sum = 0;
                for (int k = -radius; k <= radius; k++)
                    sum += weight[k + radius] * tmp[(clamp(y + k, h - 1) * w + x) * 3 + c];
                out[(y * w + x) * 3 + c] = (uint8_t)(sum + 0.5f);
            }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(11, 200, 1080), w = bench_size(19, 280, 1920);
    int radius = bench_size(2, 4, 6), reps = bench_size(1, 80, 2);
    uint8_t *in = BENCH_NEW(uint8_t, h * w * 3), *out = BENCH_NEW(uint8_t, h * w * 3);
    float *tmp = BENCH_NEW(float, h * w * 3), *weight = BENCH_NEW(float, 2 * radius + 1);
    bench_fill_f32(weight, 2 * radius + 1, 0, 1.0 / (2 * radius + 1));
    for (int i = 0; i < h * w * 3; i++)
        in[i] = bench_int(0, 255);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, radius, weight, in, tmp, out);
    bench_stop();

    bench_output_u8(out, h * w * 3);
    return bench_report();
}
