/* A distance transform in two sweeps.
 * Style: the second sweep counts down. */
#include "bench.h"

static inline int min(int a, int b)
{
    return a < b ? a : b;
}

NOINLINE void kernel(int h, int w, int32_t *d)
{
    for (int y = 1; y < h; y++)
        for (int x = 1; x < w - 1; x++) {
            int32_t *p = d + y * w + x;
            *p = min(min(*p, p[-1] + 3), min(p[-w] + 3, min(p[-w - 1], p[-w + 1]) + 4));
        }
    for (int y = h - 2; y >= 0; y--)
        for (int x = w - 2; x > 0; x--) {
            int32_t *p = d + y * w + x;
            *p = min(min(*p, p[1] + 3), min(p[w] + 3, min(p[w - 1], p[w + 1]) + 4));
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(13, 450, 2160), w = bench_size(21, 550, 3840), reps = bench_size(1, 200, 6);
    int32_t *start = BENCH_NEW(int32_t, h * w);
    for (int i = 0; i < h * w; i++)
        start[i] = bench_int(0, 9999);
    int32_t *d = BENCH_NEW(int32_t, h * w);

    for (int r = 0; r < reps; r++) {
        memcpy(d, start, h * w * sizeof *d);
        bench_start();
        kernel(h, w, d);
        bench_stop();
    }

    bench_output_i32(d, h * w);
    return bench_report();
}
