/* Layer normalization of each row.
 * Style: row pointers, and two serial sums before the output. */
#include "bench.h"

NOINLINE void kernel(int rows, int width, const float *in, const float *gain, const float *bias,
                     float *out)
{
    for (int r = 0; r < rows; r++) {
        const float *x = in + r * width;
        float mean = 0, variance = 0;
        for (int i = 0; i < width; i++)
            mean += x[i];
        mean /= width;
        for (int i = 0; i < width; i++)
            variance += (x[i] - mean) * (x[i] - mean);
        float scale = 1.0f / sqrtf(variance / width + 1e-5f);
        for (int i = 0; i < width; i++)
            out[r * width + i] = (x[i] - mean) * scale * gain[i] + bias[i];
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int rows = bench_size(11, 160, 4096), width = bench_size(21, 768, 1024);
    int reps = bench_size(1, 1000, 30);
    float *in = BENCH_NEW(float, rows * width), *out = BENCH_NEW(float, rows * width);
    float *gain = BENCH_NEW(float, width), *bias = BENCH_NEW(float, width);
    bench_fill_f32(in, rows * width, -1, 3);
    bench_fill_f32(gain, width, 0.5, 2);
    bench_fill_f32(bias, width, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(rows, width, in, gain, bias, out);
    bench_stop();

    bench_output_f32(out, rows * width);
    return bench_report();
}
