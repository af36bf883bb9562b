/* A 3 x 3 convolution with stride 2 and zero padding, channels last.
 * Style: `continue` at the borders, as in reference kernels for inference. */
#include "bench.h"

NOINLINE void kernel(int h, int w, int cin, int cout, const float *in, const float *weights,
                     float *out)
{
    int oh = (h + 1) / 2, ow = (w + 1) / 2;
    for (int y = 0; y < oh; y++)
        for (int x = 0; x < ow; x++)
            for (int o = 0; o < cout; o++) {
                float sum = 0;
                for (int ky = 0; ky < 3; ky++)
                    for (int kx = 0; kx < 3; kx++) {
                        int iy = 2 * y + ky - 1, ix = 2 * x + kx - 1;
                        if (iy < 0 || iy >= h || ix < 0 || ix >= w)
                            continue;
                        for (int c = 0; c < cin; c++)
                            sum += in[(iy * w + ix) * cin + c] *
                                   weights[((o * 3 + ky) * 3 + kx) * cin + c];
                    }
                out[(y * ow + x) * cout + o] = sum;
            }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int h = bench_size(7, 56, 112), w = bench_size(9, 56, 112);
    int cin = bench_size(3, 32, 96), cout = bench_size(5, 64, 160), reps = bench_size(1, 20, 1);
    size_t outputs = (size_t)((h + 1) / 2) * ((w + 1) / 2) * cout;
    float *in = BENCH_NEW(float, h * w * cin), *weights = BENCH_NEW(float, cout * 9 * cin);
    float *out = BENCH_NEW(float, outputs);
    bench_fill_f32(in, h * w * cin, -1, 1);
    bench_fill_f32(weights, cout * 9 * cin, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(h, w, cin, cout, in, weights, out);
    bench_stop();

    bench_output_f32(out, outputs);
    return bench_report();
}
