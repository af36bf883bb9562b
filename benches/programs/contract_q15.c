/* A product of 16-bit fixed-point matrices.
 * Style: the second one transposed, with a rounding shift at the end. */
#include "bench.h"

NOINLINE void kernel(int m, int n, int p, const int16_t *a, const int16_t *bt, int32_t *c)
{
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            int32_t acc = 0;
            for (int k = 0; k < p; k++)
                acc += a[i * p + k] * bt[j * p + k];
            c[i * n + j] = (acc + 128) >> 8;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(13, 330, 1300), reps = bench_size(1, 60, 1);
    int16_t *a = BENCH_NEW(int16_t, n * n);
    for (int i = 0; i < n * n; i++)
        a[i] = bench_int(-999, 999);
    int16_t *bt = BENCH_NEW(int16_t, n * n);
    for (int i = 0; i < n * n; i++)
        bt[i] = bench_int(-999, 999);
    int32_t *c = BENCH_NEW(int32_t, n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, n, n, a, bt, c);
    bench_stop();

    bench_output_i32(c, n * n);
    return bench_report();
}
