/* A heap array that passes values from one nest to the next may be shrunk, unless something else
   reads it: a later loop, or a later round in which the first nest writes nothing. */
#include "hazard.h"

#define STAGES(depth)                                                       \
  for (int y = 0; y < n; y++)                                               \
    for (int x = 0; x < n; x++)                                             \
      for (int k = 0; k < (depth); k++) t[y][x] = in[y][x] * 3 + k;         \
  for (int y = 1; y < n - 1; y++)                                           \
    for (int x = 0; x < n; x++) out[y][x] += t[y - 1][x] + t[y + 1][x];

__attribute__((noinline))
void unread(int n, uint32_t out[n][n], uint32_t in[n][n]) {
  uint32_t (*t)[n] = malloc(sizeof(uint32_t[n][n]));
  STAGES(2)
  free(t);
}

__attribute__((noinline))
void read_later(int n, uint32_t out[n][n], uint32_t in[n][n]) {
  uint32_t (*t)[n] = malloc(sizeof(uint32_t[n][n]));
  STAGES(2)
  printf("%u\n", t[rt(n / 2)][3]);
  free(t);
}

__attribute__((noinline))
void kept_for_the_next_round(int n, uint32_t out[n][n], uint32_t in[n][n]) {
  uint32_t (*t)[n] = malloc(sizeof(uint32_t[n][n]));
  for (int round = rt(1); round >= 0; round--) {
    printf("round %d\n", round);
    STAGES(round)
  }
  free(t);
}

int main(void) {
  int n = rt(203);
  void *out = words(n * n), *in = words(n * n);
  unread(n, out, in);
  read_later(n, out, in);
  show("out", out, sizeof(uint32_t) * n * n);
  kept_for_the_next_round(n, out, in);
  show("out", out, sizeof(uint32_t) * n * n);
}
