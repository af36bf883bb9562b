/* The softmax of each row.
 * Style: three passes over the row, with fmaxf and expf. */
#include "bench.h"

NOINLINE void kernel(int rows, int n, const float *in, float *out)
{
    for (int r = 0; r < rows; r++) {
        float most = in[r * n], sum = 0;
        for (int i = 1; i < n; i++)
            most = fmaxf(most, in[r * n + i]);
        for (int i = 0; i < n; i++) {
            out[r * n + i] = expf(in[r * n + i] - most);
            sum += out[r * n + i];
        }
        for (int i = 0; i < n; i++)
            out[r * n + i] /= sum;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int rows = bench_size(11, 130, 4000), n = bench_size(21, 1000, 1000), reps = bench_size(1, 300, 10);
    float *in = BENCH_NEW(float, rows * n);
    bench_fill_f32(in, rows * n, -5, 5);
    float *out = BENCH_NEW(float, rows * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(rows, n, in, out);
    bench_stop();

    bench_output_f32(out, rows * n);
    return bench_report();
}
