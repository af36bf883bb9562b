/* Template matching on a grey image, by sums of absolute differences.
 * Style: bytes widened to int, a template of run-time size. */
#include "bench.h"

NOINLINE void kernel(int h, int w, int th, int tw, const uint8_t *image, const uint8_t *patch,
                     int32_t *score)
{
    int ow = w - tw + 1;
    for (int y = 0; y + th <= h; y++)
        for (int x = 0; x < ow; x++) {
            int sad = 0;
            for (int v = 0; v < th; v++)
                for (int u = 0; u < tw; u++)
                    sad += abs(image[(y + v) * w + x + u] - patch[v * tw + u]);
            score[y * ow + x] = sad;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(13, 400, 1080), w = bench_size(29, 500, 1920);
    int th = bench_size(3, 9, 15), tw = bench_size(5, 9, 13), reps = bench_size(1, 20, 1);
    uint8_t *image = BENCH_NEW(uint8_t, h * w), *patch = BENCH_NEW(uint8_t, th * tw);
    int32_t *score = BENCH_NEW(int32_t, h * w);
    for (int i = 0; i < h * w; i++)
        image[i] = bench_int(0, 255);
    for (int i = 0; i < th * tw; i++)
        patch[i] = bench_int(0, 255);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, th, tw, image, patch, score);
    bench_stop();

    bench_output_i32(score, h * w);
    return bench_report();
}
