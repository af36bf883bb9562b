/* A change of tensor layout, from planar channels to interleaved ones.
 * Style: four loops in the order of the source. */
#include "bench.h"

NOINLINE void kernel(int n, int c, int h, int w, const float *in, float *out)
{
    for (int b = 0; b < n; b++)
        for (int k = 0; k < c; k++)
            for (int y = 0; y < h; y++)
                for (int x = 0; x < w; x++)
                    out[((b * h + y) * w + x) * c + k] = in[((b * c + k) * h + y) * w + x];
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(2, 1, 8), c = bench_size(5, 40, 128), h = bench_size(7, 56, 112), reps = bench_size(1, 2000, 5);
    float *in = BENCH_NEW(float, n * c * h * h);
    bench_fill_f32(in, n * c * h * h, -1, 1);
    float *out = BENCH_NEW(float, n * c * h * h);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, c, h, h, in, out);
    bench_stop();

    bench_output_f32(out, n * c * h * h);
    return bench_report();
}
