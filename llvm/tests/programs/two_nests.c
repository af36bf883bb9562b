void both(long n, double a[n][n], double b[n][n], double c[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) a[i][j] += 1;
}
