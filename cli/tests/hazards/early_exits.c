/* After break, continue, goto or return, exactly the iterations before the exit
   have taken effect, whether the exit depends on data or on the counters. */
#include "hazard.h"

__attribute__((noinline))
long kernel_data(int n, uint32_t stop, uint32_t a[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (a[i][j] == stop) return (long)i * n + j;
      if (a[i][j] % 509u == 0) break;
      if (a[i][j] % 3u == 0) continue;
      a[i][j] += 2u;
    }
  return -1;
}

__attribute__((noinline))
long kernel_affine(int n, int diag, int sum, uint32_t a[n][n]) {
  int i = 0, j = 0;
  for (j = 0; j < n; j++)
    for (i = 0; i < n; i++) {
      if (i > j + diag) break;
      if (i + 2 * j == sum) goto done;
      a[i][j] = a[i][j] * 3u + 1u;
    }
done:
  return (long)i * 1000 + j;
}

int main(void) {
  int n = rt(240);
  size_t bytes = sizeof(uint32_t) * n * n;
  uint32_t (*a)[n] = (void *)words(n * n);
  printf("%ld ", kernel_data(n, rt(0), a));       show("data", a, bytes);
  printf("%ld ", kernel_data(n, a[5][133], a));   show("data", a, bytes);
  printf("%ld ", kernel_data(n, a[0][0], a));     show("data", a, bytes);
  static const int arg[5][2] = {{999, -1}, {10, -1}, {999, 333}, {-20, 401}, {5, 0}};
  for (int t = 0; t < 5; t++) {
    printf("%ld ", kernel_affine(n, rt(arg[t][0]), rt(arg[t][1]), a));
    show("affine", a, bytes);
  }
  free(a);
  return 0;
}
