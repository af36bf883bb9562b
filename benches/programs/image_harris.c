/* The Harris corner response: gradients, their products, box sums and a score.
 * Style: one nest for each stage, with temporaries that the function allocates. */
#include "bench.h"

#define AT(p, dy, dx) p[(y + (dy)) * w + x + (dx)]
#define BOX(p)                                                                  \
    (AT(p, -1, -1) + AT(p, -1, 0) + AT(p, -1, 1) + AT(p, 0, -1) + AT(p, 0, 0) + \
     AT(p, 0, 1) + AT(p, 1, -1) + AT(p, 1, 0) + AT(p, 1, 1))

NOINLINE void kernel(int h, int w, const float *in, float *out)
{
    size_t bytes = sizeof(float) * h * w;
    float *gx = malloc(bytes), *gy = malloc(bytes);
    float *xx = malloc(bytes), *xy = malloc(bytes), *yy = malloc(bytes);
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            AT(gx, 0, 0) = AT(in, 0, 1) - AT(in, 0, -1);
            AT(gy, 0, 0) = AT(in, 1, 0) - AT(in, -1, 0);
        }
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            AT(xx, 0, 0) = AT(gx, 0, 0) * AT(gx, 0, 0);
            AT(xy, 0, 0) = AT(gx, 0, 0) * AT(gy, 0, 0);
            AT(yy, 0, 0) = AT(gy, 0, 0) * AT(gy, 0, 0);
        }
    for (int y = 2; y < h - 2; y++)
        for (int x = 2; x < w - 2; x++) {
            float a = BOX(xx), b = BOX(xy), c = BOX(yy);
            AT(out, 0, 0) = a * c - b * b - 0.04f * (a + c) * (a + c);
        }
    free(gx);
    free(gy);
    free(xx);
    free(xy);
    free(yy);
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(11, 170, 2160), w = bench_size(21, 220, 3840), reps = bench_size(1, 1000, 3);
    float *in = BENCH_NEW(float, h * w), *out = BENCH_NEW(float, h * w);
    bench_fill_f32(in, h * w, 0, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, in, out);
    bench_stop();

    bench_output_f32(out, h * w);
    return bench_report();
}
