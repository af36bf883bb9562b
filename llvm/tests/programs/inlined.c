void row(long n, double *a) {
  for (long j = 0; j < n; j++) a[j] *= 3;
}

void rows(long n, double *a) {
  for (long i = 0; i < n; i++) row(n, a + i * n);
}

void only_calls(long n, double *a) { row(n, a); }

void tiny(double *a) { row(2, a); }
