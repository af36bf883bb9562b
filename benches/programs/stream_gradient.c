/* The gradient of a least-squares fit: residuals, then their sums for each weight.
 * Style: two separate nests over one matrix. */
#include "bench.h"

NOINLINE void kernel(int n, int d, const double *x, const double *y, const double *w,
                     double *residual, double *gradient)
{
    for (int i = 0; i < n; i++) {
        double guess = 0;
        for (int j = 0; j < d; j++)
            guess += x[i * d + j] * w[j];
        residual[i] = guess - y[i];
    }
    for (int j = 0; j < d; j++) {
        double sum = 0;
        for (int i = 0; i < n; i++)
            sum += residual[i] * x[i * d + j];
        gradient[j] = sum / n;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(19, 600, 20000), d = bench_size(13, 200, 500), reps = bench_size(1, 1200, 5);
    double *x = BENCH_NEW(double, n * d), *y = BENCH_NEW(double, n), *w = BENCH_NEW(double, d);
    double *residual = BENCH_NEW(double, n), *gradient = BENCH_NEW(double, d);
    bench_fill_f64(x, n * d, -1, 1);
    bench_fill_f64(y, n, -1, 1);
    bench_fill_f64(w, d, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, d, x, y, w, residual, gradient);
    bench_stop();

    bench_output_f64(residual, n);
    bench_output_f64(gradient, d);
    return bench_report();
}
