/* A second-order IIR filter on each of many channels.
 * Style: state in local variables, one channel after another. */
#include "bench.h"

NOINLINE void kernel(int channels, int n, const float coef[5], const float *in, float *out)
{
    for (int c = 0; c < channels; c++) {
        float z1 = 0, z2 = 0;
        for (int i = 0; i < n; i++) {
            float x = in[c * n + i], y = coef[0] * x + z1;
            z1 = coef[1] * x - coef[3] * y + z2;
            z2 = coef[2] * x - coef[4] * y;
            out[c * n + i] = y;
        }
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int channels = bench_size(5, 32, 64), n = bench_size(41, 4000, 200000), reps = bench_size(1, 500, 5);
    float *coef = BENCH_NEW(float, 5);
    bench_fill_f32(coef, 5, 0.1, 0.4);
    float *in = BENCH_NEW(float, channels * n);
    bench_fill_f32(in, channels * n, -1, 1);
    float *out = BENCH_NEW(float, channels * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(channels, n, coef, in, out);
    bench_stop();

    bench_output_f32(out, channels * n);
    return bench_report();
}
