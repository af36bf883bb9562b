/* All shortest paths by Floyd and Warshall.
 * Style: a global table of constant row length, and a store under a test. */
#include "bench.h"

#define MAX_NODES 1200

static float dist[MAX_NODES][MAX_NODES];

NOINLINE void kernel(int n)
{
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (dist[i][k] + dist[k][j] < dist[i][j])
                    dist[i][j] = dist[i][k] + dist[k][j];
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 450, 1100), reps = bench_size(1, 10, 1);
    float *start = BENCH_NEW(float, MAX_NODES * MAX_NODES);
    bench_fill_f32(start, MAX_NODES * MAX_NODES, 1, 100);

    for (int r = 0; r < reps; r++) {
        memcpy(dist, start, sizeof dist);
        bench_start();
        kernel(n);
        bench_stop();
    }

    bench_output_f32(&dist[0][0], MAX_NODES * MAX_NODES);
    return bench_report();
}
