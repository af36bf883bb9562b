/* memset and memmove inside a nest touch a byte range that may be empty, end in the
   middle of an element, overlap its source or spill into the next row. */
#include <string.h>
#include "hazard.h"

__attribute__((noinline))
void kernel(long n, long clear, long move, long by, uint32_t *a) {
  for (long i = 1; i < n; i++) {
    memset(a + i * 256, (int)i, (size_t)clear);
    for (long j = 0; j < n; j++) a[i * 256 + j] += a[(i - 1) * 256 + j] * 3u;
    memmove(a + i * 256 + by, a + i * 256, (size_t)move);
  }
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) a[i * 256 + j] ^= (uint32_t)(i + j);
}

/* Looks like memmove, but a forward copy onto itself repeats a pattern. */
__attribute__((noinline))
void kernel_smear(long n, long by, uint32_t *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) a[i * 256 + j + by] = a[i * 256 + j];
}

int main(void) {
  long n = rt(200), total = 256 * 256;
  static const long arg[6][3] = {{400, 80, 100}, {0, 0, 0},      {401, 403, 1},
                                 {3, 799, -1},   {1500, 40, 250}, {16, 2000, -300}};
  for (int t = 0; t < 6; t++) {
    uint32_t *a = words(total);
    kernel(n, rt(arg[t][0]), rt(arg[t][1]), rt(arg[t][2]), a + 512);
    show("calls", a, total * sizeof *a);
    kernel_smear(n, rt(arg[t][2]), a + 512);
    show("smear", a, total * sizeof *a);
    free(a);
  }
  return 0;
}
