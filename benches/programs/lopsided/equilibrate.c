/* Row and column scale factors of a column-major matrix. */
#include "bench.h"

NOINLINE void kernel(int m, int n, const float *a, int lda, float *r, float *c) {
    for (int i = 0; i < m; i++)
        r[i] = 0;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++)
            if (fabsf(a[i + j * lda]) > r[i])
                r[i] = fabsf(a[i + j * lda]);
    for (int i = 0; i < m; i++)
        r[i] = 1 / r[i];
    for (int j = 0; j < n; j++) {
        c[j] = 0;
        for (int i = 0; i < m; i++)
            c[j] = fmaxf(c[j], fabsf(a[i + j * lda]) * r[i]);
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(7, 6, 4000);
    int n = bench_size(9, 900, 6000);
    int ld = bench_size(8, 8, 4096);
    int reps = bench_size(2, 6315, 2);
    float *a = BENCH_NEW(float, ld * n);
    for (int i = 0; i < ld * n; i++)
        a[i] = (float)bench_real(-9, 9);
    float *u = BENCH_NEW(float, m);
    float *v = BENCH_NEW(float, n);
    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, a, ld, u, v);
    bench_stop();
    for (int i = 0; i < m; i++)
        bench_record(&u[i], sizeof *u, (double)u[i]);
    for (int i = 0; i < n; i++)
        bench_record(&v[i], sizeof *v, (double)v[i]);
    return bench_report();
}
