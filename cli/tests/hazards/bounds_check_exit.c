/* Checked indexing, as safe languages emit it: when a check fails, the handler sees
   the first failing index and exactly the stores that came before it. */
#include <setjmp.h>
#include "hazard.h"

static jmp_buf handler;
static size_t failed_at;

__attribute__((noinline, cold)) static _Noreturn void out_of_range(size_t k) {
  failed_at = k;
  longjmp(handler, 1);
}

__attribute__((noinline))
void kernel(size_t n, uint32_t *dst, size_t dst_len, const uint32_t *src, size_t src_len) {
  for (size_t j = 0; j < n; j++)
    for (size_t i = 0; i < n; i++) {
      size_t from = j * n + i, to = i * n + j;
      if (from >= src_len) out_of_range(from);
      if (to >= dst_len) out_of_range(to);
      dst[to] += src[from];
    }
}

static void attempt(size_t n, size_t dst_len, size_t src_len) {
  uint32_t *volatile dst = words(dst_len), *volatile src = words(src_len);
  if (setjmp(handler) == 0) {
    kernel(n, dst, dst_len, src, src_len);
    printf("finished ");
  } else {
    printf("failed at %zu ", failed_at);
  }
  show("dst", dst, dst_len * sizeof(uint32_t));
  free(dst); free(src);
}

int main(void) {
  size_t n = rt(210);
  attempt(n, n * n, n * n);
  attempt(n, n * n - 1, n * n);
  attempt(n, n * n - 70, n * n);
  attempt(n, n * n, n * n / 2 + 9);
  attempt(n, 1, 1);
  return 0;
}
