/* The assignment step of k-means: the nearest centre to each point.
 * Style: a distance helper, and a running minimum with its index. */
#include "bench.h"

static float distance2(const float *x, const float *y, int dims)
{
    float sum = 0;
    for (int d = 0; d < dims; d++)
        sum += (x[d] - y[d]) * (x[d] - y[d]);
    return sum;
}

NOINLINE void kernel(int n, int k, int dims, const float *points, const float *centres, int *label)
{
    for (int i = 0; i < n; i++) {
        float best = INFINITY;
        int nearest = 0;
        for (int c = 0; c < k; c++) {
            float d = distance2(points + i * dims, centres + c * dims, dims);
            if (d < best) {
                best = d;
                nearest = c;
            }
        }
        label[i] = nearest;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(23, 3000, 30000), k = bench_size(7, 50, 200), dims = bench_size(9, 64, 96);
    int reps = bench_size(1, 30, 1);
    float *points = BENCH_NEW(float, n * dims), *centres = BENCH_NEW(float, k * dims);
    int *label = BENCH_NEW(int, n);
    bench_fill_f32(points, n * dims, -1, 1);
    bench_fill_f32(centres, k * dims, -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, k, dims, points, centres, label);
    bench_stop();

    bench_output_i32(label, n);
    return bench_report();
}
