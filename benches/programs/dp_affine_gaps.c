/* Local alignment of two sequences with affine gap costs.
 * Style: three tables filled in one loop, and a running best score. */
#include "bench.h"

static inline int max(int a, int b)
{
    return a > b ? a : b;
}

NOINLINE int kernel(int m, int n, const char *a, const char *b, int *h, int *e, int *f)
{
    int best = 0, w = n + 1;
    for (int i = 1; i <= m; i++)
        for (int j = 1; j <= n; j++) {
            e[i * w + j] = max(e[i * w + j - 1] - 1, h[i * w + j - 1] - 5);
            f[i * w + j] = max(f[(i - 1) * w + j] - 1, h[(i - 1) * w + j] - 5);
            int match = h[(i - 1) * w + j - 1] + (a[i - 1] == b[j - 1] ? 3 : -2);
            h[i * w + j] = max(max(match, 0), max(e[i * w + j], f[i * w + j]));
            best = max(best, h[i * w + j]);
        }
    return best;
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(17, 280, 3000), n = bench_size(23, 300, 3300), reps = bench_size(1, 1000, 8);
    int cells = (m + 1) * (n + 1), best = 0;
    char *a = BENCH_NEW(char, m), *b = BENCH_NEW(char, n);
    int *h = BENCH_NEW(int, cells), *e = BENCH_NEW(int, cells), *f = BENCH_NEW(int, cells);
    for (int i = 0; i < m; i++)
        a[i] = "ACGT"[bench_int(0, 3)];
    for (int j = 0; j < n; j++)
        b[j] = "ACGT"[bench_int(0, 3)];

    bench_start();
    for (int r = 0; r < reps; r++)
        best += kernel(m, n, a, b, h, e, f);
    bench_stop();

    bench_output_i32(h, cells);
    bench_output_i32(&best, 1);
    return bench_report();
}
