/* Two dense layers with bias and ReLU.
 * Style: one helper called twice, weights stored output by output. */
#include "bench.h"

static void dense(int batch, int in, int out, const float *x, const float *w, const float *bias,
                  float *y)
{
    for (int b = 0; b < batch; b++)
        for (int o = 0; o < out; o++) {
            float sum = bias[o];
            for (int i = 0; i < in; i++)
                sum += x[b * in + i] * w[o * in + i];
            y[b * out + o] = sum > 0 ? sum : 0;
        }
}

NOINLINE void kernel(int batch, int width, int hidden, const float *x, const float *w1,
                     const float *w2, const float *bias, float *h, float *y)
{
    dense(batch, width, hidden, x, w1, bias, h);
    dense(batch, hidden, width, h, w2, bias, y);
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int batch = bench_size(5, 32, 256), width = bench_size(11, 192, 512);
    int hidden = bench_size(21, 512, 2048), reps = bench_size(1, 40, 1);
    float *x = BENCH_NEW(float, batch * width), *y = BENCH_NEW(float, batch * width);
    float *w1 = BENCH_NEW(float, hidden * width), *w2 = BENCH_NEW(float, hidden * width);
    float *bias = BENCH_NEW(float, hidden), *h = BENCH_NEW(float, batch * hidden);
    bench_fill_f32(x, batch * width, -1, 1);
    bench_fill_f32(w1, hidden * width, -1, 1);
    bench_fill_f32(w2, hidden * width, -1, 1);
    bench_fill_f32(bias, hidden, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(batch, width, hidden, x, w1, w2, bias, h, y);
    bench_stop();

    bench_output_f32(y, batch * width);
    return bench_report();
}
