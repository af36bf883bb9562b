/* Many tridiagonal systems, by the Thomas algorithm.
 * Style: one system in each row, and a scratch line that all of them share. */
#include "bench.h"

NOINLINE void kernel(int systems, int n, const double *lower, const double *diagonal,
                     const double *upper, double *x, double *scratch)
{
    for (int s = 0; s < systems; s++) {
        const double *a = lower + s * n, *b = diagonal + s * n, *c = upper + s * n;
        double *d = x + s * n;
        scratch[0] = c[0] / b[0];
        d[0] /= b[0];
        for (int i = 1; i < n; i++) {
            double m = 1 / (b[i] - a[i] * scratch[i - 1]);
            scratch[i] = c[i] * m;
            d[i] = (d[i] - a[i] * d[i - 1]) * m;
        }
        for (int i = n - 2; i >= 0; i--)
            d[i] -= scratch[i] * d[i + 1];
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int systems = bench_size(11, 150, 4000), n = bench_size(13, 200, 500), reps = bench_size(1, 600, 12);
    double *a = BENCH_NEW(double, systems * n);
    bench_fill_f64(a, systems * n, -0.2, 0.2);
    double *b = BENCH_NEW(double, systems * n);
    bench_fill_f64(b, systems * n, 0.9, 1.1);
    double *c = BENCH_NEW(double, systems * n);
    bench_fill_f64(c, systems * n, -0.2, 0.2);
    double *x = BENCH_NEW(double, systems * n);
    bench_fill_f64(x, systems * n, -1, 1);
    double *scratch = BENCH_NEW(double, n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(systems, n, a, b, c, x, scratch);
    bench_stop();

    bench_output_f64(x, systems * n);
    return bench_report();
}
