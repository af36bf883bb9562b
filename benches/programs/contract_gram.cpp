// The Gram matrix of a data set.
// Style: a matrix class with operator(), and both halves stored at once.
#include "bench.h"

#include <vector>

struct Matrix {
    std::size_t rows, cols;
    std::vector<double> data;
    Matrix(std::size_t r, std::size_t c) : rows(r), cols(c), data(r * c) {}
    double &operator()(std::size_t i, std::size_t j) { return data[i * cols + j]; }
    double operator()(std::size_t i, std::size_t j) const { return data[i * cols + j]; }
};

NOINLINE void kernel(const Matrix &x, Matrix &g)
{
    for (std::size_t i = 0; i < x.cols; ++i)
        for (std::size_t j = i; j < x.cols; ++j) {
            double sum = 0;
            for (std::size_t k = 0; k < x.rows; ++k)
                sum += x(k, i) * x(k, j);
            g(i, j) = g(j, i) = sum;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(13, 400, 1200), d = bench_size(19, 220, 700), reps = bench_size(1, 25, 1);
    Matrix x(n, d), g(d, d);
    bench_fill_f64(x.data.data(), x.data.size(), -1, 1);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(x, g);
    bench_stop();

    bench_output_f64(g.data.data(), g.data.size());
    return bench_report();
}
