/* Levenshtein distance in one row of memory.
 * Style: the diagonal neighbour is carried in a variable. */
#include "bench.h"

NOINLINE int kernel(int m, int n, const char *a, const char *b, int32_t *row)
{
    for (int j = 0; j <= n; j++)
        row[j] = j;
    for (int i = 1; i <= m; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= n; j++) {
            int above = row[j], best = diagonal + (a[i - 1] != b[j - 1]);
            best = above + 1 < best ? above + 1 : best;
            row[j] = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
            diagonal = above;
        }
    }
    return row[n];
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(17, 1500, 12000), n = bench_size(23, 1700, 13000), reps = bench_size(1, 60, 1);
    char *a = BENCH_NEW(char, m);
    for (int i = 0; i < m; i++)
        a[i] = bench_int(0, 3);
    char *b = BENCH_NEW(char, n);
    for (int i = 0; i < n; i++)
        b[i] = bench_int(0, 3);
    int32_t *row = BENCH_NEW(int32_t, n + 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, a, b, row);
    bench_stop();

    bench_output_i32(row, n + 1);
    return bench_report();
}
