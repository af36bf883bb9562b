/* Successive over-relaxation, in place.
 * Style: row pointers into one block. */
#include "bench.h"

NOINLINE void kernel(int sweeps, int m, int n, double omega, double *grid)
{
    for (int s = 0; s < sweeps; s++)
        for (int i = 1; i < m - 1; i++) {
            double *row = grid + i * n, *up = row - n, *down = row + n;
            for (int j = 1; j < n - 1; j++)
                row[j] = omega * 0.25 * (up[j] + down[j] + row[j - 1] + row[j + 1]) +
                         (1 - omega) * row[j];
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(13, 340, 2000), n = bench_size(21, 370, 2200);
    int sweeps = bench_size(3, 50, 20), reps = bench_size(1, 10, 1);
    double *grid = BENCH_NEW(double, m * n);
    bench_fill_f64(grid, m * n, 1, 2);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(sweeps, m, n, 1.25, grid);
    bench_stop();

    bench_output_f64(grid, m * n);
    return bench_report();
}
