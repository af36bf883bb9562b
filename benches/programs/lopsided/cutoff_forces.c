/* Lennard-Jones forces with a cutoff (rarely met at large) and a periodic box. */
#include "bench.h"

typedef struct { double x, y, z, fx, fy, fz, eps; } Atom;
NOINLINE void kernel(int n, double box, double cut2, Atom *a) {
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) {
            double x = a[i].x - a[j].x, y = a[i].y - a[j].y, z = a[i].z - a[j].z;
            x -= box * rint(x / box); y -= box * rint(y / box); z -= box * rint(z / box);
            double r2 = x * x + y * y + z * z + 0.01;
            if (r2 < cut2) {
                double s = 1 / (r2 * r2 * r2), f = a[i].eps * a[j].eps * s * (48 * s - 24) / r2;
                a[i].fx += f * x; a[i].fy += f * y; a[i].fz += f * z;
                a[j].fx -= f * x; a[j].fy -= f * y; a[j].fz -= f * z;
            }
        }
}

int main(int argc, char **argv)
{
    bench_init(argc, argv);
    int n = bench_size(13, 150, 3000);
    int b = bench_size(4, 4, 20);
    int reps = bench_size(2, 869, 5);
    double *p = BENCH_NEW(double, 7 * n);
    for (int i = 0; i < 7 * n; i++)
        p[i] = (double)bench_real(0.1, b);
    bench_start();
    for (int r = 0; r < reps; r++)
        kernel(n, b, 6.25, (Atom *)p);
    bench_stop();
    for (int i = 0; i < 7 * n; i++)
        bench_record(&p[i], sizeof *p, (double)p[i]);
    return bench_report();
}
