/* The cheapest order of a chain of matrix products.
 * Style: the textbook loops, over the length of the interval first. */
#include "bench.h"

NOINLINE void kernel(int n, const int *dims, int cost[n][n])
{
    for (int length = 2; length <= n; length++)
        for (int i = 0; i <= n - length; i++) {
            int j = i + length - 1;
            cost[i][j] = INT32_MAX;
            for (int k = i; k < j; k++) {
                int q = cost[i][k] + cost[k + 1][j] + dims[i] * dims[k + 1] * dims[j + 1];
                if (q < cost[i][j])
                    cost[i][j] = q;
            }
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 480, 1300), reps = bench_size(1, 15, 1);
    int *dims = BENCH_NEW(int, n + 1), *cost = BENCH_NEW(int, n * n);
    for (int i = 0; i <= n; i++)
        dims[i] = bench_int(2, 60);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, dims, (void *)cost);
    bench_stop();

    bench_output_i32(cost, n * n);
    return bench_report();
}
