/* What the hazards share: opaque sizes, seeded data, and a hash of the results. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Hides a value from constant folding. */
static int64_t rt(int64_t v) { volatile int64_t x = v; return x; }

static uint32_t rnd(void) {
  static uint32_t s = 2463534242u;
  s ^= s << 13; s ^= s >> 17; s ^= s << 5;
  return s;
}

static void *mem(size_t bytes) {
  void *p = calloc(1, bytes);
  if (!p) exit(2);
  return p;
}

static double *reals(size_t n) {
  double *p = mem(n * sizeof *p);
  for (size_t i = 0; i < n; i++) p[i] = ((int)(rnd() % 2001) - 1000) / 997.0;
  return p;
}

static uint32_t *words(size_t n) {
  uint32_t *p = mem(n * sizeof *p);
  for (size_t i = 0; i < n; i++) p[i] = rnd();
  return p;
}

static void show(const char *label, const void *p, size_t bytes) {
  const unsigned char *b = p;
  uint64_t h = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++) h = (h ^ b[i]) * 1099511628211u;
  printf("%s %016llx\n", label, (unsigned long long)h);
}
