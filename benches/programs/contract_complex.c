/* Product of complex matrices.
 * Style: a struct of two floats, with the arithmetic spelled out. */
#include "bench.h"

typedef struct { float re, im; } cfloat;

NOINLINE void kernel(int m, int n, int p, const cfloat *a, const cfloat *b, cfloat *c)
{
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            float re = 0, im = 0;
            for (int k = 0; k < p; k++) {
                cfloat x = a[i * p + k], y = b[k * n + j];
                re += x.re * y.re - x.im * y.im;
                im += x.re * y.im + x.im * y.re;
            }
            c[i * n + j].re = re;
            c[i * n + j].im = im;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(13, 190, 650), n = bench_size(19, 210, 700), p = bench_size(11, 200, 680);
    int reps = bench_size(1, 20, 1);
    cfloat *a = BENCH_NEW(cfloat, m * p), *b = BENCH_NEW(cfloat, p * n);
    cfloat *c = BENCH_NEW(cfloat, m * n);
    bench_fill_f32((float *)a, 2 * m * p, -1, 1);
    bench_fill_f32((float *)b, 2 * p * n, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, p, a, b, c);
    bench_stop();

    bench_output_f32((float *)c, 2 * m * n);
    return bench_report();
}
