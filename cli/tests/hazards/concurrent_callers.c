/* Several threads run the kernel at once on adjacent row bands: added buffers and
   thread pools must be re-entrant, and nothing outside a band may be written. */
#include <pthread.h>
#include "hazard.h"

__attribute__((noinline))
void kernel(int rows, int n, double c[][n], double a[][n], double b[][n]) {
  for (int i = 0; i < rows; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}

enum { BANDS = 4, ROWS = 45 };
struct band { int n; void *c, *a, *b; };

static void *work(void *arg) {
  struct band *w = arg;
  for (int r = 0; r < 3; r++) kernel(rt(ROWS), w->n, w->c, w->a, w->b);
  return NULL;
}

int main(void) {
  int n = rt(131);
  size_t count = (size_t)BANDS * ROWS * n;
  double *c = reals(count), *a = reals(count);
  struct band w[BANDS];
  pthread_t th[BANDS];
  for (int t = 0; t < BANDS; t++)
    w[t] = (struct band){n, c + t * ROWS * n, a + t * ROWS * n, reals(n * n)};
  /* Serial as plain C; the callers form an OpenMP team when built with OpenMP. */
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int t = 0; t < BANDS; t++) work(&w[t]);
  show("loop", c, count * sizeof *c);
  for (int t = 0; t < BANDS; t++)
    if (pthread_create(&th[t], NULL, work, &w[t])) return 2;
  for (int t = 0; t < BANDS; t++) pthread_join(th[t], NULL);
  show("threads", c, count * sizeof *c);
  for (int t = 0; t < BANDS; t++) free(w[t].b);
  free(a); free(c);
  return 0;
}
