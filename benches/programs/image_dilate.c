/* Dilation of a grey image by a square of run-time radius.
 * Style: a test of the borders at each tap. */
#include "bench.h"

NOINLINE void kernel(int h, int w, int radius, const uint8_t *in, uint8_t *out)
{
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
            uint8_t most = 0;
            for (int v = y - radius; v <= y + radius; v++)
                for (int u = x - radius; u <= x + radius; u++)
                    if (v >= 0 && v < h && u >= 0 && u < w && in[v * w + u] > most)
                        most = in[v * w + u];
            out[y * w + x] = most;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(11, 600, 1080), w = bench_size(41, 800, 1920), radius = bench_size(2, 2, 3), reps = bench_size(1, 10, 2);
    uint8_t *in = BENCH_NEW(uint8_t, h * w);
    for (int i = 0; i < h * w; i++)
        in[i] = bench_int(0, 255);
    uint8_t *out = BENCH_NEW(uint8_t, h * w);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, radius, in, out);
    bench_stop();

    bench_output_u8(out, h * w);
    return bench_report();
}
