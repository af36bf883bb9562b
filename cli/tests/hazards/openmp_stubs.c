/* Without -fopenmp, programs define the routines that they call, and so hide the runtime's. */
#include "hazard.h"

#ifndef _OPENMP
int omp_get_thread_num(void) { return 0; }
int omp_get_num_threads(void) { return 1; }
#endif

__attribute__((noinline))
void kernel(int n, int64_t a[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i][j] += i * j;
}

int main(void) {
  int n = rt(500);
  void *a = mem(sizeof(int64_t) * n * n);
  kernel(n, a);
  show("a", a, sizeof(int64_t) * n * n);
  free(a);
  return 0;
}
