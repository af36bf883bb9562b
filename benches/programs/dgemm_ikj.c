/* Double-precision C += A * B in the loop order i, k, j. */
#include "dgemm.h"

NOINLINE void kernel(int m, int n, int p, const real *a, const real *b, real *c)
{
    for (int i = 0; i < m; i++)
        for (int k = 0; k < p; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[i * p + k] * b[k * n + j];
}

int main(int argc, char **argv)
{
    return dgemm_main(argc, argv);
}
