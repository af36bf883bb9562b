/* A bank of FIR filters on one signal.
 * Style: the textbook sum, which starts before the signal does. */
#include "bench.h"

NOINLINE void kernel(int filters, int taps, int n, const float *h, const float *x, float *y)
{
    for (int f = 0; f < filters; f++)
        for (int i = 0; i < n; i++) {
            float acc = 0;
            for (int k = 0; k < taps; k++)
                if (i - k >= 0)
                    acc += h[f * taps + k] * x[i - k];
            y[f * n + i] = acc;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int filters = bench_size(3, 8, 16), taps = bench_size(5, 33, 127);
    int n = bench_size(41, 25000, 200000), reps = bench_size(1, 40, 1);
    float *h = BENCH_NEW(float, filters * taps), *x = BENCH_NEW(float, n);
    float *y = BENCH_NEW(float, filters * n);
    bench_fill_f32(h, filters * taps, -1, 1);
    bench_fill_f32(x, n, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(filters, taps, n, h, x, y);
    bench_stop();

    bench_output_f32(y, filters * n);
    return bench_report();
}
