/* Jacobi relaxation until the greatest change is small.
 * Style: a while loop around the sweep and a copy. */
#include "bench.h"

NOINLINE int kernel(int most, int n, double *a, double *fresh)
{
    int steps = 0;
    double change = 1;
    while (change > 1e-9 && steps < most) {
        change = 0;
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++) {
                fresh[i * n + j] = 0.25 * (a[i * n + j + 1] + a[i * n + j - 1] +
                                           a[(i - 1) * n + j] + a[(i + 1) * n + j]);
                change = fmax(change, fabs(fresh[i * n + j] - a[i * n + j]));
            }
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                a[i * n + j] = fresh[i * n + j];
        steps++;
    }
    return steps;
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(19, 250, 2400), most = bench_size(5, 100, 30), reps = bench_size(1, 30, 1);
    double *a = BENCH_NEW(double, n * n);
    bench_fill_f64(a, n * n, 0, 1);
    double *fresh = BENCH_NEW(double, n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(most, n, a, fresh);
    bench_stop();

    bench_output_f64(a, n * n);
    return bench_report();
}
