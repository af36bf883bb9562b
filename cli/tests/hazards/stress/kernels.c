/* One nest for each kind of new code. Every array has exactly n * n elements. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

/* A module that calls malloc has LLVM's own idea of it, in which it never sets errno. */
void *allocate(size_t size) { return malloc(size); }

void product(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[j][k];
}

void factor(int n, float c[n][n], float a[n][n], float b[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      c[i][k] /= 2 + c[k][k] * c[k][k];
      for (int j = k + 1; j < n; j++) c[i][j] -= c[i][k] * c[k][j];
    }
}

void sweep(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) c[i][j] = (c[i - 1][j] + c[i][j - 1] + c[i + 1][j]) / 3;
}

void roots(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      double root = sqrt(i == n - 1 ? a[i][j] : fabs(a[i][j]));
      if (root > 0.5) c[i][j] = root * b[j][i];
    }
}

void bytes(int n, uint8_t c[n][n], uint8_t a[n][n], uint8_t b[n][n]) {
  static const uint8_t table[4] = {3, 1, 4, 1};
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if (a[i][j] > 99) c[i][j] += table[b[i][j] & 3];
}
