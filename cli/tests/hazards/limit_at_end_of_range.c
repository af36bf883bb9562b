/* A limit at the end of its range may be compared with a counter, but not subtracted from it. */
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, int64_t limit, int64_t a[n][n]) {
  for (int64_t j = 0; j < n; j++) {
    int64_t stamp = j > limit ? j : 3 * j + 1;
    for (int i = 0; i < n; i++) a[i][j] += stamp++;
  }
}

int main(void) {
  int n = rt(300);
  void *a = mem(sizeof(int64_t) * n * n);
  static const int64_t limits[] = {100, -1, INT64_MAX, INT64_MIN, INT64_MIN + 100};
  for (int t = 0; t < 5; t++) {
    kernel(n, rt(limits[t]), a);
    show("a", a, sizeof(int64_t) * n * n);
  }
  free(a);
  return 0;
}
