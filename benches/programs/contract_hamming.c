/* Hamming distances between two sets of bit strings.
 * Style: 64-bit words and a builtin. */
#include "bench.h"

NOINLINE void kernel(size_t m, size_t n, size_t words, const uint64_t *a, const uint64_t *b,
                     uint32_t *distance)
{
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++) {
            uint32_t bits = 0;
            for (size_t w = 0; w < words; w++)
                bits += __builtin_popcountll(a[i * words + w] ^ b[j * words + w]);
            distance[i * n + j] = bits;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    size_t m = bench_size(7, 300, 1500), n = bench_size(19, 400, 9000), words = bench_size(3, 32, 32);
    int reps = bench_size(1, 100, 1);
    uint64_t *a = BENCH_NEW(uint64_t, m * words), *b = BENCH_NEW(uint64_t, n * words);
    uint32_t *distance = BENCH_NEW(uint32_t, m * n);
    for (size_t i = 0; i < m * words; i++)
        a[i] = bench_next();
    for (size_t i = 0; i < n * words; i++)
        b[i] = bench_next();

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(m, n, words, a, b, distance);
    bench_stop();

    bench_output_u32(distance, m * n);
    return bench_report();
}
