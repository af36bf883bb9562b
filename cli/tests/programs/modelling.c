/* Each kernel runs where its assumptions hold (NEW) and where one does not (OLD). All that the
 * program prints must be the same under clang. */
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#define FOR(i, n) for (int i = 0; i < (n); i++)

static int pool[4096], *A = pool, *B = pool + 1024, *C = pool + 2048, *D = pool + 3072;
static int outcomes[2];

/* The test calls this with the result of each guard. */
void note(_Bool ran) { outcomes[ran]++; }

KERNEL static void before(void) {
  FOR(i, 4096) pool[i] = i * 37 % 101;
  outcomes[0] = outcomes[1] = 0;
}

KERNEL static void after(const char *call, int ran) {
  unsigned hash = 0;
  FOR(i, 4096) hash = hash * 31 + pool[i];
  printf("%s: %x\n", call, hash);
#ifdef WATCHED
  if (outcomes[!ran] || !outcomes[ran])
    printf("but new code ran %d times, and old code %d times\n", outcomes[1], outcomes[0]);
#endif
}

#define NEW(...) (before(), (__VA_ARGS__), after(#__VA_ARGS__, 1))
#define OLD(...) (before(), (__VA_ARGS__), after(#__VA_ARGS__, 0))

KERNEL void k_memset(int n, int m, size_t bytes, int *a, int *b) {
  FOR(i, n) {
    memset(a + i * m, 1, bytes);
    FOR(j, m) b[j] += a[i * m + j];
  }
}

KERNEL void k_memmove(int n, int m, int shift, int *a) {
  FOR(i, n) {
    memmove(a + 20 + shift, a + 20, m * sizeof *a);
    a[22] += i;
  }
}

KERNEL void k_insert(int n, int *a) {
  FOR(i, n) {
    memmove(a + 1, a, i * sizeof *a);
    a[0] = i;
  }
}

KERNEL void k_flat_copy(int h, int w, int *a, int *b) {
  FOR(t, 3) {
    FOR(y, h) FOR(x, w) b[y * w + x] = a[y * w + x] + y;
    FOR(i, h * w) a[i] = b[i] ^ i;
    memcpy(b, a, sizeof *a * h * w);
  }
}

KERNEL void k_lift(int h, int w, int *a) {
  FOR(y, h) for (int x = 2; x < w; x += 2) a[y * w + x] += a[y * w + x - 2] + a[y * w + x + 1];
}

KERNEL void k_hand_tiled(int n, int *a, int *b) {
  for (int ii = 0; ii < n; ii += 12)
    for (int jj = 0; jj < n; jj += 12)
      for (int i = ii; i < ii + 12; i++)
        for (int j = jj; j < jj + 12; j++) a[i * n + j] += b[j * n + i];
}

struct pair {
  int u, v;
};

KERNEL void k_pairs(int n, struct pair *a, struct pair *b) {
  FOR(t, 3) {
    FOR(y, n) FOR(x, n) b[y * n + x].u = a[y * n + x].v + y;
    memcpy(a, b, sizeof *a * n * n);
  }
}

KERNEL void k_every_third(int n, int *end, int *a, int *b) {
  FOR(i, n) for (int *p = a; p != end; p += 3) b[i] += p[0] * p[2];
}

KERNEL void k_swap(int steps, int n, int *now, int *next) {
  FOR(t, steps) {
    for (int i = 1; i < n; i++) next[i] = now[i - 1] + now[i];
    int *old = now;
    now = next, next = old;
  }
  now[0] = -1;
}

KERNEL void k_toggle(int steps, int n, int row, int *a) {
  int now = 0;
  FOR(t, steps) {
    FOR(i, n) a[(1 - now) * row + i] = a[now * row + i] + i;
    now = 1 - now;
  }
}

KERNEL void k_flip(int steps, int n, int *a, int *b) {
  _Bool flip = 0;
  for (int t = 0; t < steps; t++, flip = !flip) {
    int *from = flip ? b : a, *to = flip ? a : b;
    FOR(i, n) to[i ^ 1] = from[i] + t;
  }
}

KERNEL void k_checkered(int n, int row, int *a) {
  FOR(i, n) for (int j = i % 2; j < n; j += 2) a[i * row + j] += a[i * row + j + 1];
}

KERNEL void k_local_array(int n, int *a, int *b) {
  FOR(i, n) {
    int sums[3] = {0};
    FOR(j, n) FOR(d, 3) sums[d] += a[3 * j + d] ^ i;
    FOR(d, 3) b[3 * i + d] = sums[d];
  }
}

KERNEL void k_rows(int n, int **c, int **a, int *x) {
  FOR(i, n) FOR(j, n) FOR(k, n) c[i][j] += a[i][k] * a[k][j] + x[k] + (c[0][n] & 1);
}

KERNEL void k_wrap(int n, int shift, int *a, int *b) {
  FOR(y, n) FOR(x, n) b[y * n + x] = a[(y + 1) % n * n + (x + shift) % n];
}

static int clamp(int x, int n) { return x < 0 ? 0 : x >= n ? n - 1 : x; }

KERNEL void k_clamp(int n, int r, int *a, int *b) {
  FOR(x, n) {
    int sum = 0;
    for (int d = -r; d <= r; d++) sum += a[clamp(x + d, n)] + a[abs(x + d)];
    b[x] = sum;
  }
}

KERNEL void k_strides(int n, long rows, long columns, int *a, int *b) {
  FOR(i, n) FOR(j, n) a[i * rows + j * columns] = b[i] - j;
}

KERNEL void k_walk(int n, int m, int *a, int *b) {
  FOR(i, n) {
    FOR(j, m) *a++ = b[j] + i;
    FOR(j, n) *a++ = b[j] - i;
  }
}

KERNEL void k_narrow(int n, int from, int *a) {
  FOR(i, n) FOR(j, n) a[(uint8_t)(from + j)] += i ^ j;
}

KERNEL void k_lookup(int n, const int *table, const int *in, int *out) {
  FOR(i, n) FOR(j, n) out[i * n + j] = table[in[j * n + i] & 127];
}

KERNEL void k_gather(int n, const int *restrict table, const int *restrict in, int *restrict out) {
  FOR(i, n) FOR(j, n) if (in[j] < 50) out[i * n + j] = table[in[j] * (1 + in[j] / 50 * 99999) + i];
}

KERNEL void k_masked(int n, int *a, int *b) {
  FOR(i, n) FOR(j, n) if (b[j] % 3) a[i * n + j] /= b[j] % 3;
}

struct sizes {
  int rows, columns;
};

KERNEL void k_sizes(struct sizes *sizes, int *a) {
  FOR(i, sizes->rows) FOR(j, sizes->columns) a[j] = i + 2;
}

KERNEL void k_unequal(struct sizes *sizes, int *a) {
  for (int i = 0; i != sizes->rows; i++)
    for (int j = 0; j != sizes->columns; j++) a[j] = i + 2;
}

/* If the store clears `*width`, nothing may read `*far`. */
KERNEL void k_stale(int n, int *a, int *width, int **far) {
  FOR(i, n) {
    a[i] = 0;
    FOR(j, *width) a[100 + j] += (*far)[j];
  }
}

/* The same, with the store an iteration ahead. */
KERNEL void k_stale_later(int n, int *a, int *width, int **far) {
  FOR(i, n) {
    int limit = *width;
    if (i > 0) FOR(j, limit) a[100 + j] += (*far)[j];
    a[i] = 0;
  }
}

/* The same, through a row. That cannot be checked in time, so the nest is refused. */
KERNEL void stale_row(int n, int **rows, int *width, int **far) {
  FOR(i, n) {
    rows[i][0] = 0;
    FOR(j, *width) rows[i][1 + j] += (*far)[j];
  }
}

static jmp_buf escape;
KERNEL _Noreturn static void fail(void) { longjmp(escape, 1); }

KERNEL void k_checked(int n, int length, int *a) {
  FOR(i, n) FOR(j, n) {
    if (j * n + i >= length) fail();
    a[j * n + i] += i;
  }
}

KERNEL static void checked(int length) {
  if (!setjmp(escape)) k_checked(9, length, A);
}

KERNEL static int mix(int x, int y) { return x * y ^ x >> 2; }

KERNEL void k_call(int n, int *a, int *b) { FOR(i, n) FOR(j, n) a[j] += mix(b[i], j); }

KERNEL void k_errno(int n, int *a, int *b) {
  FOR(i, n) FOR(j, n) a[j] = sqrt(b[i] - 40) > j;
}

KERNEL void k_side_entry(int n, int skip, int *a, int *b) {
  FOR(i, n) {
    int j = 0;
    if (skip) goto middle;
    do {
      a[i * n + j] += b[j];
    middle:
      a[i * n + j] *= 3;
    } while (++j < n);
  }
}

KERNEL void k_offsets(int n, int *a, int *b) {
  static const int dx[] = {1, -1, 0, 0}, dy[] = {0, 0, 1, -1};
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) FOR(d, 4) b[y * n + x] += a[(y + dy[d]) * n + x + dx[d]];
}

/* Rows of 16 in no order, with those of the two tables mixed. */
static int *c_rows[13], *a_rows[13];
KERNEL static void rows(int *c_third, int *a_third, int *x) {
  FOR(i, 13) c_rows[i] = A + i * 5 % 13 * 32, a_rows[i] = A + i * 7 % 13 * 32 + 16;
  c_rows[3] = c_third, a_rows[3] = a_third;
  k_rows(13, c_rows, a_rows, x);
}

int main(void) {
  NEW(k_memset(9, 11, 44, A, B));
  OLD(k_memset(9, 11, 42, A, B));
  OLD(k_memset(9, 11, 48, A, A + 5));
  NEW(k_memmove(5, 19, -3, A));
  NEW(k_memmove(5, 19, 19, A));
  OLD(k_memmove(5, 19, 18, A));
  NEW(k_insert(21, A));
  NEW(k_flat_copy(7, 19, A, B));
  OLD(k_flat_copy(7, 19, A, A + 132));
  NEW(k_pairs(9, (struct pair *)A, (struct pair *)B));
  OLD(k_pairs(9, (struct pair *)A, (struct pair *)A + 80));
  NEW(k_every_third(19, A + 30, A, A + 30));
  OLD(k_every_third(19, A + 30, A, A + 29));
  NEW(k_swap(5, 33, A, B));
  NEW(k_swap(4, 33, B, A));
  OLD(k_swap(5, 33, A, A + 32));
  NEW(k_toggle(5, 21, 21, A));
  OLD(k_toggle(5, 21, 20, A));
  NEW(k_flip(5, 22, A, B));
  OLD(k_flip(5, 22, A, A + 20));
  NEW(k_checkered(19, 20, A));
  OLD(k_checkered(19, 7, A));
  NEW(k_local_array(19, A, B));
  OLD(k_local_array(19, A, A + 7));
  NEW(rows(B, C, D));
  NEW(rows(B + 14, B + 1, D));
  NEW(rows(B, A + 16, A + 17));
  OLD(rows(A + 13, C, D));
  OLD(rows(B, A + 32 + 12, D));
  OLD(rows(B, C, B + 12));
  NEW(k_wrap(19, 1, A, B));
  NEW(k_wrap(19, 38, A, B));
  NEW(k_wrap(19, -5, A + 9, B));
  OLD(k_wrap(19, 39, A, B));
  FOR(n, 7) NEW(k_clamp(1 + n * n, 2, A, B));
  OLD(k_clamp(30, 2, A, A + 1));
  NEW(k_strides(11, 11, 1, A, B));
  NEW(k_strides(11, 1, 11, A, B));
  NEW(k_strides(11, -2, 21, A + 100, B));
  OLD(k_strides(11, 2, 20, A, B));
  OLD(k_strides(11, 3, -3, A + 100, B));
  NEW(k_lift(9, 12, A));
  OLD(k_lift(9, 13, A));
  NEW(k_hand_tiled(24, A, A + 24 * 24));
  OLD(k_hand_tiled(20, A, B));
  NEW(k_walk(9, 12, A, B));
  OLD(k_walk(9, -3, A, B));
  NEW(k_narrow(20, 100, A));
  NEW(k_narrow(20, 250, A));
  NEW(k_lookup(19, A, B, A + 128));
  OLD(k_lookup(19, A, B, A + 127));
  NEW(k_gather(19, A, B, C));
  NEW(k_masked(19, A, B));
  NEW(A[0] = 7, A[1] = 9, k_sizes((struct sizes *)A, B));
  OLD(A[0] = 7, A[1] = 9, k_sizes((struct sizes *)A, A + 1));
  NEW(A[0] = 7, A[1] = 9, k_unequal((struct sizes *)A, B));
  OLD(A[0] = 7, A[1] = 9, k_unequal((struct sizes *)A, A + 1));
  NEW(k_stale(9, A, B + 1, &C));
  OLD(A[0] = 5, k_stale(9, A, A, NULL));
  NEW(k_stale_later(9, A, B + 1, &C));
  OLD(A[0] = 5, k_stale_later(9, A, A, NULL));
  A[0] = 5, stale_row(1, &A, A, NULL);
  NEW(checked(81));
  OLD(checked(80));
  NEW(k_call(19, A, B));
  NEW(errno = 0, k_errno(19, A, B), C[0] = errno);
  OLD(k_errno(1, &errno, B), C[0] = errno);
  NEW(k_side_entry(19, 0, A, B));
  NEW(k_side_entry(19, 1, A, B));
  OLD(k_side_entry(19, 1, A, A + 3));
  NEW(k_offsets(19, A, B));
  OLD(k_offsets(19, A, A));
}
