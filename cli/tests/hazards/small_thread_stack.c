/* The kernel needs almost no stack and is called on a 128 KiB one; packing buffers
   or other temporaries that an optimizer adds must not overflow it. */
#define _DEFAULT_SOURCE
#include <pthread.h>
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}

static void *work(void *label) {
  int n = rt(170);
  void *a = reals(n * n), *b = reals(n * n), *c = reals(n * n);
  kernel(n, c, a, b);
  show(label, c, sizeof(double) * n * n);
  fflush(stdout);
  free(a); free(b); free(c);
  return NULL;
}

int main(void) {
  work("main stack");
  pthread_attr_t attr;
  pthread_t th;
  pthread_attr_init(&attr);
  /* A wide guard area turns an overflow into a fault instead of silent damage. */
  if (pthread_attr_setstacksize(&attr, 128 * 1024) || pthread_attr_setguardsize(&attr, 64 << 20) ||
      pthread_create(&th, &attr, work, "small stack"))
    return 2;
  pthread_join(th, NULL);
  pthread_attr_destroy(&attr);
  return 0;
}
