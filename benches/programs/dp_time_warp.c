/* Dynamic time warping of two series.
 * Style: a float table with a border, and nested conditional minima. */
#include "bench.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

NOINLINE void kernel(int m, int n, const float *x, const float *y, float d[m + 1][n + 1])
{
    for (int i = 1; i <= m; i++)
        for (int j = 1; j <= n; j++)
            d[i][j] = fabsf(x[i - 1] - y[j - 1]) + MIN(MIN(d[i - 1][j], d[i][j - 1]), d[i - 1][j - 1]);
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(17, 470, 4000), n = bench_size(23, 530, 4400), reps = bench_size(1, 400, 6);
    float *x = BENCH_NEW(float, m), *y = BENCH_NEW(float, n);
    float *d = BENCH_NEW(float, (m + 1) * (n + 1));
    bench_fill_f32(x, m, -1, 1);
    bench_fill_f32(y, n, -1, 1);
    bench_fill_f32(d, (m + 1) * (n + 1), 0, 100);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, x, y, (void *)d);
    bench_stop();

    bench_output_f32(d, (m + 1) * (n + 1));
    return bench_report();
}
