// Control flow that makes guards hard to wire. Inlining brings earlier guards into `callers`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

static int table[64][64];
static _Thread_local long counts[64];

KEEP long adjacent(int n, long *a) {
  long sum = 0;
  int i = 0;
  for (; i < n; i++) sum += a[i];
  for (; i > 0; i -= 3) sum ^= a[i] + sum / 7;
  while (sum % 5) sum += a[++i + 2] | 1;
  return sum + i;
}

KEEP int exit_is_header(int n) {
  int i = 0, total = 0;
  while (i < n) {
    int j = i++;
    if (j % 3 == 0) continue;
    do total += table[j][5] += j * i; while (--j > 0);
  }
  return total;
}

KEEP int many_ways_in(int n, int mode) {
  int i, x = 1;
  switch (mode) {
  case 0: i = 3; break;
  case 1: case 5: i = puts("one") > 0; break;
  case 2: return -1;
  default: i = x = 2;
  }
  for (; i < n; i++)
    switch (i & 7) {
    case 1: case 4: x += i; break;
    case 2: x ^= 9;
    case 6: counts[i] += x; break;
    }
  return x;
}

KEEP double assumed_after(int n, const double *a, const double **last) {
  double best = 0;
  int steps = 0;
  const double *p = a;
  for (; p < a + n; p++, steps += 2) best = __builtin_fmax(best, __builtin_fabs(*p));
  __builtin_assume(steps < 1000);
  *last = p;
  return best;
}

static inline __attribute__((always_inline)) long scale(int n, long *a, long by) {
  long last = by;
  for (int i = 0; i < n; i++) last = a[i] = a[i] * by % 1009;
  return last;
}

static void shift(int n, long *a) {
  for (int i = 1; i < n; i++) a[i] += a[i - 1] & 15;
}

KEEP long callers(int n, long *a, const int *sizes) {
  long total = 0;
  for (int t = 0; t < n; t++) shift(t, a);
  int m = sizes[n & 1];
  shift(m, a + 1);
  for (int i = 0; i < m; i++) total += a[i];
  for (int t = 0; t < 5; t++) {
    total += scale(n - t, a, t + 2);
    if (total < 0) abort();
    shift(m + t, a);
    memmove(a + 1, a, t * sizeof *a);
  }
  return total;
}

int main(void) {
  long a[128];
  double reals[64];
  int sizes[] = {9, 14};
  for (int i = 0; i < 128; i++) a[i] = i * 37 % 101, reals[i / 2] = (i * 13 % 17 - 8) / 3.0;
  for (int n = 0; n < 24; n++) {
    const double *last;
    double best = assumed_after(n, reals, &last);
    printf("%a %td %ld ", best, last - reals, adjacent(n, a));
    printf("%d %d ", exit_is_header(n), many_ways_in(n, n % 7));
    printf("%ld %ld\n", callers(n, a, sizes), counts[n / 2]);
  }
}
