/* Mixes six interleaved channels down to three.
 * Style: a general product with tiny run-time sides. */
#include "bench.h"

NOINLINE void kernel(size_t frames, size_t ins, size_t outs, const float *gain, const float *in, float *out)
{
    for (size_t t = 0; t < frames; t++)
        for (size_t o = 0; o < outs; o++) {
            float s = 0;
            for (size_t i = 0; i < ins; i++)
                s += gain[o * ins + i] * in[t * ins + i];
            out[t * outs + o] = s;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(37, 28000, 900000);
    int ins = bench_size(5, 6, 6);
    int outs = bench_size(3, 3, 3);
    int reps = bench_size(1, 400, 16);
    float *g = BENCH_NEW(float, ins * outs);
    bench_fill_f32(g, ins * outs, 0, 1);
    float *in = BENCH_NEW(float, n * ins);
    bench_fill_f32(in, n * ins, -1, 1);
    float *out = BENCH_NEW(float, n * outs);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, ins, outs, g, in, out);
    bench_stop();

    bench_output_f32(out, n * outs);
    return bench_report();
}
