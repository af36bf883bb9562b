/* The 0-1 knapsack problem, with its whole table.
 * Style: a subscript that depends on the weight of each item. */
#include "bench.h"

NOINLINE void kernel(int items, int capacity, const int *weight, const int *value,
                     int32_t best[items + 1][capacity + 1])
{
    for (int i = 1; i <= items; i++)
        for (int c = 0; c <= capacity; c++) {
            best[i][c] = best[i - 1][c];
            if (weight[i - 1] <= c && best[i - 1][c - weight[i - 1]] + value[i - 1] > best[i][c])
                best[i][c] = best[i - 1][c - weight[i - 1]] + value[i - 1];
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int items = bench_size(7, 100, 1000), capacity = bench_size(41, 2500, 20000), reps = bench_size(1, 500, 6);
    int32_t *weight = BENCH_NEW(int32_t, items);
    for (int i = 0; i < items; i++)
        weight[i] = bench_int(1, 90);
    int32_t *value = BENCH_NEW(int32_t, items);
    for (int i = 0; i < items; i++)
        value[i] = bench_int(1, 500);
    int32_t *best = BENCH_NEW(int32_t, (items + 1) * (capacity + 1));

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(items, capacity, weight, value, (void *)best);
    bench_stop();

    bench_output_i32(best, (items + 1) * (capacity + 1));
    return bench_report();
}
