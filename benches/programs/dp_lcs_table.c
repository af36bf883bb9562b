/* The longest common subsequence, with its whole table.
 * Style: the textbook branches, borders included. */
#include "bench.h"

NOINLINE void kernel(int m, int n, const char *a, const char *b, int32_t table[m + 1][n + 1])
{
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) {
            if (i == 0 || j == 0)
                table[i][j] = 0;
            else if (a[i - 1] == b[j - 1])
                table[i][j] = table[i - 1][j - 1] + 1;
            else if (table[i - 1][j] >= table[i][j - 1])
                table[i][j] = table[i - 1][j];
            else
                table[i][j] = table[i][j - 1];
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int m = bench_size(17, 470, 4000), n = bench_size(23, 530, 4400), reps = bench_size(1, 200, 3);
    char *a = BENCH_NEW(char, m);
    for (int i = 0; i < m; i++)
        a[i] = bench_int(0, 3);
    char *b = BENCH_NEW(char, n);
    for (int i = 0; i < n; i++)
        b[i] = bench_int(0, 3);
    int32_t *table = BENCH_NEW(int32_t, (m + 1) * (n + 1));

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, a, b, (void *)table);
    bench_stop();

    bench_output_i32(table, (m + 1) * (n + 1));
    return bench_report();
}
