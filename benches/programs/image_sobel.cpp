// Edges of a colour image: grey, gradients, magnitude.
// Style: a function for each stage, with vectors between them.
#include "bench.h"

#include <algorithm>
#include <cmath>
#include <vector>

static void to_grey(int h, int w, const uint8_t *rgb, float *grey)
{
    for (int y = 0; y < h; ++y)
        for (int x = 0; x < w; ++x) {
            const uint8_t *p = rgb + 3 * (y * w + x);
            grey[y * w + x] = 0.299f * p[0] + 0.587f * p[1] + 0.114f * p[2];
        }
}

static void gradients(int h, int w, const float *g, float *gx, float *gy)
{
    for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
            const float *p = g + y * w + x;
            gx[y * w + x] = p[1 - w] + 2 * p[1] + p[1 + w] - p[-1 - w] - 2 * p[-1] - p[w - 1];
            gy[y * w + x] = p[w - 1] + 2 * p[w] + p[w + 1] - p[-w - 1] - 2 * p[-w] - p[1 - w];
        }
}

static void magnitude(int h, int w, const float *gx, const float *gy, uint8_t *out)
{
    for (int y = 1; y < h - 1; ++y)
        for (int x = 1; x < w - 1; ++x) {
            float m = std::sqrt(gx[y * w + x] * gx[y * w + x] + gy[y * w + x] * gy[y * w + x]);
            out[y * w + x] = uint8_t(std::min(m, 255.0f));
        }
}

NOINLINE void kernel(int h, int w, const uint8_t *rgb, uint8_t *out)
{
    std::vector<float> grey(h * w), gx(h * w), gy(h * w);
    to_grey(h, w, rgb, grey.data());
    gradients(h, w, grey.data(), gx.data(), gy.data());
    magnitude(h, w, gx.data(), gy.data(), out);
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(11, 220, 2160), w = bench_size(21, 280, 3840), reps = bench_size(1, 600, 3);
    uint8_t *rgb = BENCH_NEW(uint8_t, 3 * h * w);
    for (int i = 0; i < 3 * h * w; i++)
        rgb[i] = bench_int(0, 255);
    uint8_t *out = BENCH_NEW(uint8_t, h * w);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, rgb, out);
    bench_stop();

    bench_output_u8(out, h * w);
    return bench_report();
}
