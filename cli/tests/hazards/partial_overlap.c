/* Source and destination may overlap at any offset, down to a single shared
   element at either end; the result must be that of the written order. */
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, int m, uint32_t *dst, const uint32_t *src) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      dst[(long)i * m + j] = src[(long)i * m + (m - 1 - j)] * 3u + src[(long)i * m + j];
}

__attribute__((noinline))
void kernel_reverse(int n, int m, uint32_t *dst, const uint32_t *src) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      dst[(long)i * m + j] += src[(long)(n - 1 - i) * m + j] * 5u;
}

int main(void) {
  int n = rt(131), m = rt(157);
  long size = (long)n * m;
  long shift[] = {size, -size, 1, -1, m, -m, m + 1, 1 - m, size - 1, 1 - size};
  for (int t = 0; t < 10; t++) {
    uint32_t *buf = words(3 * size);
    kernel(n, m, buf + size + shift[t], buf + size);
    kernel_reverse(n, m, buf + size + shift[t], buf + size);
    printf("shift=%ld ", shift[t]);
    show("buf", buf, 3 * size * sizeof *buf);
    free(buf);
  }
  return 0;
}
