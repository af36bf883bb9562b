/* The summed-area table of a grey image, in floating point.
 * Style: the recurrence on three neighbours. */
#include "bench.h"

NOINLINE void kernel(int h, int w, const uint8_t *in, double sum[h + 1][w + 1])
{
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            sum[y + 1][x + 1] = in[y * w + x] + sum[y][x + 1] + sum[y + 1][x] - sum[y][x];
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(13, 300, 2160), w = bench_size(21, 400, 3840), reps = bench_size(1, 700, 10);
    uint8_t *in = BENCH_NEW(uint8_t, h * w);
    double *sum = BENCH_NEW(double, (h + 1) * (w + 1));
    for (int i = 0; i < h * w; i++)
        in[i] = bench_int(0, 255);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, in, (void *)sum);
    bench_stop();

    bench_output_f64(sum, (h + 1) * (w + 1));
    return bench_report();
}
