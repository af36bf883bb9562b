/* A dilated causal convolution over channels and time.
 * Style: sums go straight into the output, which starts as the bias. */
#include "bench.h"

NOINLINE void kernel(int cout, int cin, int n, int taps, int dilation, const float *x,
                     const float *w, const float *bias, float *y)
{
    int length = n + (taps - 1) * dilation;
    for (int o = 0; o < cout; o++)
        for (int t = 0; t < n; t++) {
            y[o * n + t] = bias[o];
            for (int c = 0; c < cin; c++)
                for (int k = 0; k < taps; k++)
                    y[o * n + t] += w[(o * cin + c) * taps + k] * x[c * length + t + k * dilation];
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int c = bench_size(5, 32, 96), n = bench_size(21, 3000, 12000), taps = bench_size(3, 3, 3), dilation = bench_size(2, 4, 8), reps = bench_size(1, 30, 1);
    float *x = BENCH_NEW(float, c * (n + 16));
    bench_fill_f32(x, c * (n + 16), -1, 1);
    float *w = BENCH_NEW(float, c * c * taps);
    bench_fill_f32(w, c * c * taps, -1, 1);
    float *bias = BENCH_NEW(float, c);
    bench_fill_f32(bias, c, -1, 1);
    float *y = BENCH_NEW(float, c * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(c, c, n, taps, dilation, x, w, bias, y);
    bench_stop();

    bench_output_f32(y, c * n);
    return bench_report();
}
