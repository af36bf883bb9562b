// Loops whose copies must call what the originals call, next to exception handling.
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <vector>

// Only generated code calls it once the fallback is gone, and its argument must be extended.
[[gnu::noinline, gnu::const]] inline int widen(signed char c) noexcept { return c * 3 + 1; }

[[gnu::noinline]] int narrow(int n, const int *a) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += widen(static_cast<signed char>(a[i] * 77));
  return sum;
}

[[gnu::noinline]] void math(int n, const int *a, double *out) {
  for (int i = 0; i < n; i++) out[i] = std::exp(a[i] * 100.0) + std::sqrt(std::abs(a[i]) + 0.5);
}

[[gnu::noinline]] int least(int n, const int *a) {
  int sum = 0;
  for (int i = 2; i < n; i++) sum += std::min({a[i], a[i - 1] + 1, a[i - 2] * 2});
  return sum;
}

[[gnu::noinline]] int guarded(int n, const std::vector<int> &a) {
  int sum = 0;
  try {
    std::vector<int> copy(n);
    for (int i = 0; i < n; i++) copy[i] = a.at(i) * i;
    for (int x : copy) sum += x;
  } catch (const std::out_of_range &) {
    for (int x : a) sum -= x;
  }
  return sum;
}

int main() {
  std::vector<int> a{3, -1, 4, 1, -5, 9, 2, 6, 5};
  double out[9] = {};
  for (int n = 1; n <= 9; n++) {
    errno = 0;
    math(n, a.data(), out);
#ifdef __NO_MATH_ERRNO__
    errno = 0;
#endif
    std::printf("%a %d ", out[n - 1], errno);
    std::printf("%d %d %d\n", narrow(n, a.data()), least(n, a.data()), guarded(n + 2, a));
  }
}
