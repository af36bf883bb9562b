// Advection and diffusion on a torus.
// Style: neighbours by remainders, and vectors that are swapped.
#include "bench.h"

#include <vector>

NOINLINE void kernel(int steps, int n, std::vector<float> &u, std::vector<float> &next)
{
    for (int t = 0; t < steps; ++t) {
        for (int i = 0; i < n; ++i)
            for (int j = 0; j < n; ++j) {
                int up = (i + n - 1) % n, down = (i + 1) % n;
                int left = (j + n - 1) % n, right = (j + 1) % n;
                next[i * n + j] = 0.4f * u[i * n + j] + 0.2f * (u[up * n + j] + u[i * n + left]) +
                                  0.1f * (u[down * n + j] + u[i * n + right]);
            }
        u.swap(next);
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(19, 350, 2500), steps = bench_size(5, 100, 16), reps = bench_size(1, 8, 1);
    std::vector<float> u(n * n), next(n * n);
    bench_fill_f32(u.data(), u.size(), 0, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(steps, n, u, next);
    bench_stop();

    bench_output_f32(u.data(), u.size());
    return bench_report();
}
