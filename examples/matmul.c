/* A matrix product as a textbook writes it. `make demo` builds this file with clang and with
 * polyloom; it prints the time of the product and a hash of every bit of the result. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void matmul(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i * n + j] = 0;
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
}

static double *random_matrix(int n)
{
    double *matrix = malloc(sizeof(double) * n * n);
    if (!matrix) {
        perror("matmul");
        exit(1);
    }
    for (int i = 0; i < n * n; i++)
        matrix[i] = (double)rand() / RAND_MAX;
    return matrix;
}

/* FNV-1a */
static uint64_t hash(const void *bytes, size_t size)
{
    uint64_t state = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        state = (state ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return state;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void)
{
    /* Called through a volatile pointer, the product is compiled as a library's would be:
     * knowing neither the size nor whether the arrays overlap. */
    void (*volatile product)(int, const double *, const double *, double *) = matmul;
    int n = 800;
    double *a = random_matrix(n), *b = random_matrix(n), *c = random_matrix(n);

    double start = now();
    product(n, a, b, c);
    printf("seconds %.6f\n", now() - start);
    printf("bits %016" PRIx64 "\n", hash(c, sizeof(double) * n * n));

    free(a);
    free(b);
    free(c);
    return 0;
}
