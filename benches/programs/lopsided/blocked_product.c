/* A product that its author has already blocked.
 * Style: tiles, four rows of B at a time. */
#include "bench.h"

static inline int imin(int a, int b) { return a < b ? a : b; }

/* n is a multiple of 4. */
NOINLINE void kernel(int n, const float *restrict a, const float *restrict b, float *restrict c)
{
    for (int kk = 0; kk < n; kk += 32)
        for (int jj = 0; jj < n; jj += 256)
            for (int i = 0; i < n; i++)
                for (int k = kk; k < imin(kk + 32, n); k += 4)
                    for (int j = jj; j < imin(jj + 256, n); j++)
                        c[i * n + j] += a[i * n + k] * b[k * n + j] + a[i * n + k + 1] * b[(k + 1) * n + j] +
                            a[i * n + k + 2] * b[(k + 2) * n + j] + a[i * n + k + 3] * b[(k + 3) * n + j];
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(20, 288, 1024);
    int reps = bench_size(1, 60, 2);
    float *a = BENCH_NEW(float, n * n);
    bench_fill_f32(a, n * n, -1, 1);
    float *b = BENCH_NEW(float, n * n);
    bench_fill_f32(b, n * n, -1, 1);
    float *c = BENCH_NEW(float, n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, a, b, c);
    bench_stop();

    bench_output_f32(c, n * n);
    return bench_report();
}
