/* Contact forces between discs that seldom touch.
 * Style: all pairs, a mostly false test around costly work. */
#include "bench.h"

#include <cmath>

NOINLINE void kernel(int n, float reach, const float *x, const float *y, float *fx, float *fy)
{
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) {
            float dx = x[i] - x[j], dy = y[i] - y[j], d2 = dx * dx + dy * dy;
            if (d2 < reach * reach && d2 > 0) {
                float d = std::sqrt(d2), push = (reach - d) * std::sqrt(reach - d + 0.01f) / d;
                fx[i] += push * dx;
                fy[i] += push * dy;
            }
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(29, 3000, 13000);
    int side = bench_size(5, 90, 190);
    int reps = bench_size(1, 15, 1);
    float *x = BENCH_NEW(float, n);
    bench_fill_f32(x, n, 0, side);
    float *y = BENCH_NEW(float, n);
    bench_fill_f32(y, n, 0, side);
    float *fx = BENCH_NEW(float, n);
    float *fy = BENCH_NEW(float, n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, 1.0f, x, y, fx, fy);
    bench_stop();

    bench_output_f32(fx, n);
    bench_output_f32(fy, n);
    return bench_report();
}
