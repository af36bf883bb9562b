/* Common code for the benchmark programs; valid as C11 and as C++17.
 * Include it before any other header.
 *
 *   program          default sizes
 *   program medium   about 1 MB of data, kernel repeated
 *   program small    tiny odd sizes, for correctness checks
 *
 * Every program times a function named `kernel` and prints three lines:
 *
 *   seconds <wall time spent between bench_start and bench_stop>
 *   bits    <64-bit FNV-1a hash of all output bytes>
 *   sum     <position-weighted sum of the outputs' absolute values>
 *
 * Compare `bits` between builds that use -ffp-contract=off and keep the order
 * of floating-point operations; otherwise compare `sum` with a tolerance.
 */
#ifndef BENCH_H
#define BENCH_H

#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

enum { BENCH_SMALL, BENCH_MEDIUM, BENCH_DEFAULT };

static int bench_mode = BENCH_DEFAULT;
static uint64_t bench_seed = 0x2545f4914f6cdd1dULL;
static uint64_t bench_hash = 0xcbf29ce484222325ULL;
static uint64_t bench_position;
static double bench_sum;
static double bench_seconds;
static struct timespec bench_started;

static inline void bench_init(int argc, char **argv)
{
    if (argc < 2)
        return;
    if (strcmp(argv[1], "small") == 0) {
        bench_mode = BENCH_SMALL;
    } else if (strcmp(argv[1], "medium") == 0) {
        bench_mode = BENCH_MEDIUM;
    } else {
        fprintf(stderr, "usage: %s [small|medium]\n", argv[0]);
        exit(2);
    }
}

/* Picks the value for the current mode and hides it from the optimizer. */
static inline int bench_size(int small, int medium, int large)
{
    volatile int size = bench_mode == BENCH_SMALL    ? small
                        : bench_mode == BENCH_MEDIUM ? medium
                                                     : large;
    return size;
}

/* Zeroed memory whose pages are already mapped, so that page faults are not
 * timed. The volatile keeps malloc + memset from becoming a lazy calloc. */
static inline void *bench_alloc(size_t count, size_t size)
{
    void *volatile p = malloc(count * size);
    if (!p) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    memset(p, 0, count * size);
    return p;
}

#define BENCH_NEW(type, count) ((type *)bench_alloc((count), sizeof(type)))

/* Inputs */

static inline uint64_t bench_next(void)
{
    bench_seed = bench_seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return bench_seed;
}

/* An integer in [lo, hi]. */
static inline int bench_int(int lo, int hi)
{
    return lo + (int)(((bench_next() >> 32) * (uint64_t)(hi - lo + 1)) >> 32);
}

/* A real between lo and hi. The volatile rules out a fused multiply-add, so
 * every build sees the same inputs. */
static inline double bench_real(double lo, double hi)
{
    volatile double offset = (double)(bench_next() >> 11) / 9007199254740992.0 * (hi - lo);
    return lo + offset;
}

static inline void bench_fill_f32(float *p, size_t count, double lo, double hi)
{
    for (size_t i = 0; i < count; i++)
        p[i] = (float)bench_real(lo, hi);
}

static inline void bench_fill_f64(double *p, size_t count, double lo, double hi)
{
    for (size_t i = 0; i < count; i++)
        p[i] = bench_real(lo, hi);
}

/* Timing: the intervals add up, so inputs can be restored between them. */

static inline void bench_start(void)
{
    clock_gettime(CLOCK_MONOTONIC, &bench_started);
}

static inline void bench_stop(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    bench_seconds += (double)(now.tv_sec - bench_started.tv_sec) +
                     1e-9 * (double)(now.tv_nsec - bench_started.tv_nsec);
}

/* Outputs */

static inline void bench_record(const void *bytes, size_t size, double value)
{
    for (size_t i = 0; i < size; i++)
        bench_hash = (bench_hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3ULL;
    bench_sum += fabs(value) * (double)(1 + bench_position++ % 1021);
}

#define BENCH_DEFINE_OUTPUT(name, type)                     \
    static inline void name(const type *p, size_t count)    \
    {                                                       \
        for (size_t i = 0; i < count; i++)                  \
            bench_record(&p[i], sizeof p[i], (double)p[i]); \
    }

BENCH_DEFINE_OUTPUT(bench_output_f32, float)
BENCH_DEFINE_OUTPUT(bench_output_f64, double)
BENCH_DEFINE_OUTPUT(bench_output_i32, int32_t)
BENCH_DEFINE_OUTPUT(bench_output_u32, uint32_t)
BENCH_DEFINE_OUTPUT(bench_output_u8, uint8_t)

static inline int bench_report(void)
{
    printf("seconds %.9f\n", bench_seconds);
    printf("bits %016llx\n", (unsigned long long)bench_hash);
    printf("sum %.17g\n", bench_sum);
    return 0;
}

#endif
