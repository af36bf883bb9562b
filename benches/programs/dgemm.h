/* The driver that the six loop orders of C += A * B and their yardstick share, so that all
 * of them do the same work on the same data. A is m x p, B is p x n, all row-major.
 * -DSINGLE makes them floats, and -DSIDE=N makes the large size N x N. */
#ifndef DGEMM_H
#define DGEMM_H

#include "bench.h"

#ifdef SINGLE
typedef float real;
#define FILL bench_fill_f32
#define OUTPUT bench_output_f32
#else
typedef double real;
#define FILL bench_fill_f64
#define OUTPUT bench_output_f64
#endif

#ifdef SIDE
#define LARGE(usual) SIDE
#else
#define LARGE(usual) usual
#endif

void kernel(int m, int n, int p, const real *a, const real *b, real *c);

static inline int dgemm_main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(13, 200, LARGE(1000)), n = bench_size(19, 220, LARGE(1020));
    int p = bench_size(11, 210, LARGE(980));
    int reps = bench_size(1, 30, 1);
    real *a = BENCH_NEW(real, m * p), *b = BENCH_NEW(real, p * n);
    real *c = BENCH_NEW(real, m * n);
    FILL(a, m * p, -1, 1);
    FILL(b, p * n, -1, 1);
    FILL(c, m * n, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, p, a, b, c);
    bench_stop();

    OUTPUT(c, m * n);
    free(a);
    free(b);
    free(c);
    return bench_report();
}

#endif
