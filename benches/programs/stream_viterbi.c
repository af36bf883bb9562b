/* The forward pass of the Viterbi algorithm.
 * Style: a maximum with its index, down the columns of the transition matrix. */
#include "bench.h"

NOINLINE void kernel(int steps, int n, const float *transition, const float *emission,
                     float *score, int *from)
{
    for (int t = 1; t < steps; t++)
        for (int j = 0; j < n; j++) {
            float best = -INFINITY;
            int argbest = 0;
            for (int i = 0; i < n; i++) {
                float s = score[(t - 1) * n + i] + transition[i * n + j];
                if (s > best) {
                    best = s;
                    argbest = i;
                }
            }
            score[t * n + j] = best + emission[t * n + j];
            from[t * n + j] = argbest;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int steps = bench_size(7, 500, 1000), n = bench_size(19, 120, 500), reps = bench_size(1, 30, 1);
    float *transition = BENCH_NEW(float, n * n), *emission = BENCH_NEW(float, steps * n);
    float *score = BENCH_NEW(float, steps * n);
    int *from = BENCH_NEW(int, steps * n);
    bench_fill_f32(transition, n * n, -5, 0);
    bench_fill_f32(emission, steps * n, -5, 0);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, n, transition, emission, score, from);
    bench_stop();

    bench_output_f32(score, steps * n);
    bench_output_i32(from, steps * n);
    return bench_report();
}
