/* Kendall concordance of each series with a reference (random branches). */
#include "bench.h"

#include <algorithm>
#include <complex>
#include <vector>

NOINLINE void kernel(const std::vector<std::vector<float>> &x, const std::vector<float> &y, int32_t *score) {
    for (std::size_t s = 0; s < x.size(); s++) {
        int c = 0;
        for (std::size_t i = 1; i < y.size(); i++)
            for (std::size_t j = 0; j < i; j++) {
                float p = (x[s][i] - x[s][j]) * (y[i] - y[j]);
                if (p > 0) c++;
                else if (p < 0) c--;
            }
        score[s] = c;
    }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(3, 1000, 4);
    int n = bench_size(13, 14, 4000);
    int reps = bench_size(2, 377, 19);
    float *p = BENCH_NEW(float, (m + 1) * n);
    for (int i = 0; i < (m + 1) * n; i++)
        p[i] = (float)bench_real(-9, 9);
    int32_t *o = BENCH_NEW(int32_t, m);
    std::vector<std::vector<float>> x;
    for (int i = 0; i < m; i++) x.emplace_back(p + i * n, p + (i + 1) * n);
    std::vector<float> y(p + m * n, p + (m + 1) * n);
    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(x, y, o);
    bench_stop();
    for (int i = 0; i < m; i++)
        bench_record(&o[i], sizeof *o, (double)o[i]);
    return bench_report();
}
