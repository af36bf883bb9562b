/* Inline assembly next to or inside a nest: an asm goto edge into the loop cannot be
   split like a branch, and a memory clobber is a barrier. Uses GNU extensions. */
#include "hazard.h"

__attribute__((noinline))
void kernel_entry(int n, int mode, uint32_t a[n][n]) {
  if (mode == 2) __asm__ goto("" : : : : sweep);
  if (mode) a[0][0] ^= 0xffu;
sweep:
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i][j] = a[i][j] * 3u + (uint32_t)(mode ? i : j);
}

__attribute__((noinline))
void kernel_barrier(int n, uint32_t a[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) {
      uint32_t *above = &a[i - 1][n - 1 - j];
      __asm__ volatile("" : "+r"(above) : : "memory");
      a[i][j] += *above;
    }
}

int main(void) {
  int n = rt(230);
  void *a = words(n * n);
  for (int mode = 0; mode < 3; mode++) {
    kernel_entry(n, rt(mode), a);
    show("entry", a, sizeof(uint32_t) * n * n);
  }
  kernel_barrier(n, a);
  show("barrier", a, sizeof(uint32_t) * n * n);
  free(a);
  return 0;
}
