/* The product of the dgemm_* programs, done by OpenBLAS. */
#include "dgemm.h"

#include <cblas.h>

#ifdef SINGLE
#define GEMM cblas_sgemm
#else
#define GEMM cblas_dgemm
#endif

void kernel(int m, int n, int p, const real *a, const real *b, real *c)
{
    GEMM(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, p, 1.0, a, p, b, n, 1.0, c, n);
}

int main(int argc, char **argv)
{
    /* On a processor that it does not know, OpenBLAS falls back to slow kernels, which
     * would flatter whatever is measured against it. */
    printf("note %s\n", openblas_get_config());
    return dgemm_main(argc, argv);
}
