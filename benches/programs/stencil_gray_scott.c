/* Gray-Scott reaction and diffusion: two fields in one loop.
 * Style: a macro for the Laplacian, and two pairs of swapped pointers. */
#include "bench.h"

#define LAPLACIAN(f) (f[at - 1] + f[at + 1] + f[at - n] + f[at + n] - 4 * f[at])

NOINLINE void kernel(int steps, int n, double *u, double *v, double *un, double *vn)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++) {
                int at = i * n + j;
                double reaction = u[at] * v[at] * v[at];
                un[at] = u[at] + 0.16 * LAPLACIAN(u) - reaction + 0.035 * (1 - u[at]);
                vn[at] = v[at] + 0.08 * LAPLACIAN(v) + reaction - 0.095 * v[at];
            }
        double *swap = u;
        u = un, un = swap;
        swap = v;
        v = vn, vn = swap;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(19, 180, 1900), steps = bench_size(6, 100, 40), reps = bench_size(1, 60, 1);
    double *u = BENCH_NEW(double, n * n), *v = BENCH_NEW(double, n * n);
    double *un = BENCH_NEW(double, n * n), *vn = BENCH_NEW(double, n * n);
    bench_fill_f64(u, n * n, 0.5, 1);
    bench_fill_f64(v, n * n, 0.1, 0.3);
    memcpy(un, u, n * n * sizeof *u);
    memcpy(vn, v, n * n * sizeof *v);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, n, u, v, un, vn);
    bench_stop();

    bench_output_f64(u, n * n);
    bench_output_f64(v, n * n);
    return bench_report();
}
