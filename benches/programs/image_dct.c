/* The 8 x 8 cosine transform of each block of an image.
 * Style: rows into a local block, then columns. */
#include "bench.h"

NOINLINE void kernel(int h, int w, const float basis[8][8], const float *in, float *out)
{
    for (int by = 0; by + 8 <= h; by += 8)
        for (int bx = 0; bx + 8 <= w; bx += 8) {
            float rows[8][8];
            for (int y = 0; y < 8; y++)
                for (int u = 0; u < 8; u++) {
                    rows[y][u] = 0;
                    for (int x = 0; x < 8; x++)
                        rows[y][u] += in[(by + y) * w + bx + x] * basis[u][x];
                }
            for (int v = 0; v < 8; v++)
                for (int u = 0; u < 8; u++) {
                    float sum = 0;
                    for (int y = 0; y < 8; y++)
                        sum += rows[y][u] * basis[v][y];
                    out[(by + v) * w + bx + u] = sum;
                }
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(17, 320, 2160), w = bench_size(25, 400, 3840), reps = bench_size(1, 600, 8);
    float *basis = BENCH_NEW(float, 64);
    bench_fill_f32(basis, 64, -1, 1);
    float *in = BENCH_NEW(float, h * w);
    bench_fill_f32(in, h * w, 0, 1);
    float *out = BENCH_NEW(float, h * w);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, (void *)basis, in, out);
    bench_stop();

    bench_output_f32(out, h * w);
    return bench_report();
}
