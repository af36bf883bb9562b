/* A local array that lives for one iteration. LLVM shares a stack slot among variables whose
   lifetimes do not meet, so new code must not use it outside of its own. */
#include "hazard.h"

enum { LENGTH = 40 };

__attribute__((noinline)) void fill(double *p, double value) {
  for (int k = 0; k < LENGTH; k++) p[k] = value + k;
}

__attribute__((noinline))
void kernel(int n, double a[n][LENGTH], double out[n]) {
  {
    double before[LENGTH];
    fill(before, 3);
    show("before", before, sizeof before);
  }
  double around[LENGTH];
  fill(around, 5);
  for (int i = 0; i < n; i++) {
    double scaled[LENGTH], sum = 0;
    for (int k = 0; k < LENGTH; k++) scaled[k] = a[i][k] * around[k];
    for (int k = 0; k < LENGTH; k++) sum = sum * 0.5 + scaled[LENGTH - 1 - k];
    out[i] = sum;
  }
  show("around", around, sizeof around);
}

int main(void) {
  int n = rt(203);
  double *out = reals(n);
  kernel(n, (void *)reals(n * LENGTH), out);
  show("out", out, sizeof(double) * n);
}
