/* A 27-point smoother on a volume.
 * Style: loops over the neighbours, and swapped pointers. */
#include "bench.h"

NOINLINE void kernel(int steps, int n, double *from, double *to)
{
    for (int t = 0; t < steps; t++) {
        for (int z = 1; z < n - 1; z++)
            for (int y = 1; y < n - 1; y++)
                for (int x = 1; x < n - 1; x++) {
                    double sum = 0;
                    for (int a = -1; a <= 1; a++)
                        for (int b = -1; b <= 1; b++)
                            for (int c = -1; c <= 1; c++)
                                sum += from[((z + a) * n + y + b) * n + x + c];
                    to[(z * n + y) * n + x] = sum / 27;
                }
        double *swap = from;
        from = to, to = swap;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(9, 40, 180), steps = bench_size(4, 20, 12), reps = bench_size(1, 60, 1);
    double *a = BENCH_NEW(double, n * n * n);
    bench_fill_f64(a, n * n * n, 0, 1);
    double *b = BENCH_NEW(double, n * n * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, n, a, b);
    bench_stop();

    bench_output_f64(a, n * n * n);
    return bench_report();
}
