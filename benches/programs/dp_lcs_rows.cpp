// The length of the longest common subsequence, in two rows of memory.
// Style: vectors that are swapped after each row.
#include "bench.h"

#include <algorithm>
#include <string>
#include <vector>

NOINLINE int kernel(const std::string &a, const std::string &b)
{
    std::vector<int> previous(b.size() + 1), current(b.size() + 1);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        for (std::size_t j = 1; j <= b.size(); ++j)
            current[j] = a[i - 1] == b[j - 1] ? previous[j - 1] + 1
                                              : std::max(previous[j], current[j - 1]);
        previous.swap(current);
    }
    return previous.back();
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    std::string a(bench_size(17, 1500, 10000), ' '), b(bench_size(23, 1700, 11000), ' ');
    int reps = bench_size(1, 40, 1), length = 0;
    for (std::string *s : {&a, &b})
        for (char &base : *s)
            base = "ACGT"[bench_int(0, 3)];

    bench_start();
    for (int r = 0; r < reps; r++)
        length += kernel(a, b), a[r % a.size()] = 'N';
    bench_stop();

    bench_output_i32(&length, 1);
    return bench_report();
}
