/* 32-bit unsigned bounds and subscripts wrap modulo 2^32 and compare as
   unsigned, also when the top bit is set. */
#include "hazard.h"

__attribute__((noinline))
void kernel_bound(uint32_t lo, uint32_t len, int n, uint32_t a[][n]) {
  for (int j = 0; j < n; j++)
    for (uint32_t i = lo; i < lo + len; i++)
      a[i - lo][j] += i;
}

__attribute__((noinline))
void kernel_until(uint32_t lo, uint32_t len, int n, uint32_t a[][n]) {
  for (int j = 0; j < n; j++)
    for (uint32_t i = lo; i != lo + len; i++)
      a[i - lo][j] = a[i - lo][j] * 3u + (i < 100u);
}

__attribute__((noinline))
void kernel_offset(uint32_t back, uint32_t n, uint32_t *a) {
  for (uint32_t j = 0; j < n; j++)
    for (uint32_t i = n; i-- > 1;)
      a[i * n + j] += a[i * n + j + back] * 3u;
}

int main(void) {
  int n = rt(200);
  size_t bytes = sizeof(uint32_t) * (n + 1) * n;
  void *a = words((n + 1) * n);
  static const uint32_t lo[5] = {0, 0x7fffffa0u, 0x80000000u, 0xffffff37u, 0xffffffa0u};
  for (int t = 0; t < 5; t++) {
    kernel_bound(rt(lo[t]), n, n, a); show("bound", a, bytes);
    kernel_until(rt(lo[t]), n, n, a); show("until", a, bytes);
  }
  kernel_offset(rt(1), n, a);            show("offset", a, bytes);
  kernel_offset(rt(0xffffffffu), n, a);  show("offset -1", a, bytes);
  kernel_offset(rt(1u - n), n, a);       show("offset 1-n", a, bytes);
  free(a);
  return 0;
}
