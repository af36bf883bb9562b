/* The driver that the six loop orders of C += A * B and their yardstick share, so that all
 * of them do the same work on the same data. A is m x p, B is p x n, all row-major. */
#ifndef DGEMM_H
#define DGEMM_H

#include "bench.h"

void kernel(int m, int n, int p, const double *a, const double *b, double *c);

static inline int dgemm_main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(13, 200, 1000), n = bench_size(19, 220, 1020), p = bench_size(11, 210, 980);
    int reps = bench_size(1, 30, 1);
    double *a = BENCH_NEW(double, m * p), *b = BENCH_NEW(double, p * n);
    double *c = BENCH_NEW(double, m * n);
    bench_fill_f64(a, m * p, -1, 1);
    bench_fill_f64(b, p * n, -1, 1);
    bench_fill_f64(c, m * n, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, p, a, b, c);
    bench_stop();

    bench_output_f64(c, m * n);
    free(a);
    free(b);
    free(c);
    return bench_report();
}

#endif
