/* Counters and temporaries read after the nest hold the value of the last
   iteration that ran, or their initial value when none did. */
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, int m, int ld, uint32_t a[][ld], int64_t out[4]) {
  int i = -5, j = -6;
  uint32_t last = 11, before = 12;
  for (i = 0; i < n; i++)
    for (j = i; j < m; j++) {
      before = last;
      last = a[j][i] * 3u + 1u;
      a[j][i] = last;
    }
  out[0] = i; out[1] = j; out[2] = last; out[3] = before;
}

int main(void) {
  int ld = rt(260);
  void *a = words(ld * ld);
  static const int arg[8][2] = {{200, 250}, {250, 130}, {0, 200}, {200, 0},
                                {-3, -3},   {1, 1},     {33, 33}, {256, 256}};
  for (int t = 0; t < 8; t++) {
    int64_t v[4];
    kernel(rt(arg[t][0]), rt(arg[t][1]), ld, a, v);
    for (int k = 0; k < 4; k++) printf("%lld ", (long long)v[k]);
    show("a", a, sizeof(uint32_t) * ld * ld);
  }
  free(a);
  return 0;
}
