/* Max pooling with a window and a stride of run-time size.
 * Style: planar channels. */
#include "bench.h"

NOINLINE void kernel(int channels, int h, int w, int size, int stride, const float *in, float *out)
{
    int oh = (h - size) / stride + 1, ow = (w - size) / stride + 1;
    for (int c = 0; c < channels; c++)
        for (int y = 0; y < oh; y++)
            for (int x = 0; x < ow; x++) {
                float most = -INFINITY;
                for (int v = 0; v < size; v++)
                    for (int u = 0; u < size; u++) {
                        float value = in[(c * h + y * stride + v) * w + x * stride + u];
                        most = value > most ? value : most;
                    }
                out[(c * oh + y) * ow + x] = most;
            }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int channels = bench_size(3, 16, 128), h = bench_size(11, 112, 224), size = bench_size(3, 3, 3), stride = bench_size(2, 2, 2), reps = bench_size(1, 500, 15);
    float *in = BENCH_NEW(float, channels * h * h);
    bench_fill_f32(in, channels * h * h, -1, 1);
    float *out = BENCH_NEW(float, channels * h * h);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(channels, h, h, size, stride, in, out);
    bench_stop();

    bench_output_f32(out, channels * h * h);
    return bench_report();
}
