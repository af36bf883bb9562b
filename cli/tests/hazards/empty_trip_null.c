/* With a zero or negative trip count the pointers may be NULL: no load or store
   may be moved in front of the loop that guards it, not even for a run-time check. */
#include <limits.h>
#include "hazard.h"

struct view { int cols; uint32_t *data; };

__attribute__((noinline))
void kernel(int n, int m, uint32_t *a, const uint32_t *scale, uint32_t *last) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      a[(long)j * n + i] += *scale * (uint32_t)j;
      *last = 77;
    }
}

__attribute__((noinline))
void kernel_view(int n, const struct view *v) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < v->cols; j++)
      v->data[(long)j * n + i] ^= v->data[0] + (uint32_t)i;
}

int main(void) {
  int n = rt(210), m = rt(190);
  uint32_t *a = words(n * m), scale = 9, last = 0;
  kernel(n, m, a, &scale, &last);
  kernel_view(n, &(struct view){m, a});
  show("a", a, sizeof *a * n * m);
  printf("last %u\n", last);
  static const int none[3] = {0, -1, INT_MIN};
  void *volatile null = NULL;
  for (int t = 0; t < 3; t++) {
    int z = rt(none[t]);
    kernel(z, m, null, null, null);
    kernel(n, z, null, null, null);
    kernel(z, z, null, null, null);
    kernel_view(z, null);
    kernel_view(n, &(struct view){z, null});
    last = 1;
    kernel(n, z, a, &scale, &last);
    printf("last %u\n", last);
  }
  show("a", a, sizeof *a * n * m);
  free(a);
  return 0;
}
