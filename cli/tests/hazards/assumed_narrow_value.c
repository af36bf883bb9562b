/* An optimizer hint about a narrowed value says nothing about the wide value,
   and must not be used to discard the check that its own modelling needs. */
#include "hazard.h"

#ifdef __clang__
#define PROMISE(c) __builtin_assume(c)
#else
#define PROMISE(c) ((c) ? (void)0 : __builtin_unreachable())
#endif

__attribute__((noinline))
void kernel(int n, int64_t wide, uint32_t a[n][n]) {
  for (int i = 0; i < n; i++) {
    int16_t cols = (int16_t)wide;
    PROMISE(cols > 0);
    PROMISE(cols <= 200);
    for (int j = 0; j < cols; j++) {
      a[j][i] = a[j][i] * 3u + 1u;
      if (wide > 1000) a[j][i] ^= 0x55u;
      if (wide < 0) a[j][i] += (uint32_t)j;
    }
  }
}

int main(void) {
  int n = rt(200);
  void *a = words(n * n);
  static const int64_t wide[5] = {150, 65536 + 150, -65536 + 90, 0x700000000 + 200, INT64_MIN + 1};
  for (int t = 0; t < 5; t++) {
    kernel(n, rt(wide[t]), a);
    show("a", a, sizeof(uint32_t) * n * n);
  }
  free(a);
  return 0;
}
