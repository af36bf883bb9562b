/* Gives each column of a table mean 0 and variance 1.
 * Style: one column at a time, in a row-major table. */
#include "bench.h"

NOINLINE void kernel(int rows, int cols, const float *x, float *z)
{
    for (int c = 0; c < cols; c++) {
        float mean = 0, variance = 0;
        for (int r = 0; r < rows; r++)
            mean += x[r * cols + c];
        mean /= rows;
        for (int r = 0; r < rows; r++)
            variance += (x[r * cols + c] - mean) * (x[r * cols + c] - mean);
        float deviation = sqrtf(variance / rows);
        for (int r = 0; r < rows; r++)
            z[r * cols + c] = (x[r * cols + c] - mean) / deviation;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int rows = bench_size(17, 500, 20000), cols = bench_size(21, 250, 600);
    int reps = bench_size(1, 700, 3);
    float *x = BENCH_NEW(float, rows * cols), *z = BENCH_NEW(float, rows * cols);
    bench_fill_f32(x, rows * cols, -1, 3);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(rows, cols, x, z);
    bench_stop();

    bench_output_f32(z, rows * cols);
    return bench_report();
}
