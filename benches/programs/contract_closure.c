/* One squaring of a boolean matrix.
 * Style: bytes, with "and" for the product and "or" for the sum. */
#include "bench.h"

NOINLINE void kernel(int n, const uint8_t *a, uint8_t *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            uint8_t any = 0;
            for (int k = 0; k < n; k++)
                any |= a[i * n + k] & a[k * n + j];
            c[i * n + j] = any;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(19, 500, 900), reps = bench_size(1, 3, 1);
    uint8_t *a = BENCH_NEW(uint8_t, n * n);
    for (int i = 0; i < n * n; i++)
        a[i] = bench_int(0, 30) == 0;
    uint8_t *c = BENCH_NEW(uint8_t, n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, a, c);
    bench_stop();

    bench_output_u8(c, n * n);
    return bench_report();
}
