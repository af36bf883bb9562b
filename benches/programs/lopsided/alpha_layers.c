/* Composite RGBA layers, skipping the rare transparent pixel. */
#include "bench.h"

typedef struct { uint8_t r, g, b, a; } Pixel;
NOINLINE void kernel(int layers, int h, int w, int pitch, const Pixel *src, Pixel *dst) {
    for (int l = 0; l < layers; l++)
        for (int y = 0; y < h; y++)
            for (int x = 0; x < w; x++) {
                Pixel s = src[(l * h + y) * w + x], *d = &dst[y * pitch + x];
                if (s.a) {
                    d->r = (s.r * s.a + d->r * (255 - s.a)) / 255;
                    d->g = (s.g * s.a + d->g * (255 - s.a)) / 255;
                    d->b = (s.b * s.a + d->b * (255 - s.a)) / 255;
                }
            }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int l = bench_size(2, 40, 4);
    int h = bench_size(5, 20, 1080);
    int w = bench_size(7, 11, 1920);
    int p = bench_size(9, 256, 2048);
    int reps = bench_size(2, 2423, 3);
    uint8_t *s = BENCH_NEW(uint8_t, 4 * l * h * w);
    for (int i = 0; i < 4 * l * h * w; i++)
        s[i] = (uint8_t)(bench_next() >> 56);
    uint8_t *d = BENCH_NEW(uint8_t, 4 * h * p);
    for (int i = 0; i < 4 * h * p; i++)
        d[i] = (uint8_t)(bench_next() >> 56);
    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(l, h, w, p, (const Pixel *)s, (Pixel *)d);
    bench_stop();
    for (int i = 0; i < 4 * h * p; i++)
        bench_record(&d[i], sizeof *d, (double)d[i]);
    return bench_report();
}
