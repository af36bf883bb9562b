/* A pointer that the nest reads through may be the address of errno, which its calls set. */
#include <errno.h>
#include <math.h>
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, double a[n][n], const int *offset) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      double root = sqrt(a[i][j] + 0.99);
      a[i][j] = (root > 0 ? root : 0) + *offset;
    }
}

int main(void) {
  int n = rt(61), plain = 5;
  for (int round = 0; round < 2; round++) {
    void *a = reals(n * n);
    errno = 0;
    kernel(n, a, round ? &errno : &plain);
    printf("errno %d\n", errno);
    show("a", a, sizeof(double) * n * n);
    free(a);
  }
}
