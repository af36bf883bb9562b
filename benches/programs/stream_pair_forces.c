/* Forces between all pairs of particles.
 * Style: an array of structs, and each pair visited once. */
#include "bench.h"

typedef struct { double x, y, z, mass; } particle;
typedef struct { double x, y, z; } vector;

NOINLINE void kernel(int n, const particle *p, vector *f)
{
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) {
            double dx = p[j].x - p[i].x, dy = p[j].y - p[i].y, dz = p[j].z - p[i].z;
            double r2 = dx * dx + dy * dy + dz * dz + 0.01;
            double s = p[i].mass * p[j].mass / (r2 * sqrt(r2));
            f[i].x += s * dx, f[i].y += s * dy, f[i].z += s * dz;
            f[j].x -= s * dx, f[j].y -= s * dy, f[j].z -= s * dz;
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(21, 1000, 10000), reps = bench_size(1, 80, 1);
    double *p = BENCH_NEW(double, 4 * n);
    bench_fill_f64(p, 4 * n, 0, 1);
    double *f = BENCH_NEW(double, 3 * n);

    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, (particle *)p, (vector *)f);
    bench_stop();

    bench_output_f64(f, 3 * n);
    return bench_report();
}
