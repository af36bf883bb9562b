/* Fused stages may drop a temporary only if nothing else can see it: not a later read, a pointer
   that got away, the zeros that it started with, or a later round. Stages that are inlined come
   with guards. */
#include "hazard.h"

static void across(int h, int w, const double *in, double *out) {
  for (int y = 0; y < h; y++)
    for (int x = 1; x < w - 1; x++)
      out[y * w + x] = in[y * w + x - 1] + 0.5 * in[y * w + x + 1];
}

static void down(int h, int w, int first, const double *in, double *out) {
  for (int y = 1; y < h - 1; y++)
    for (int x = first; x < w - 1; x++)
      out[y * w + x] = in[(y - 1) * w + x] - in[(y + 1) * w + x];
}

__attribute__((noinline))
void kernel_dead(int h, int w, const double *in, double *out) {
  double *tmp = malloc(sizeof *tmp * h * w);
  across(h, w, in, tmp);
  down(h, w, 1, tmp, out);
  free(tmp);
}

__attribute__((noinline))
void kernel_read_later(int h, int w, const double *in, double *out) {
  double *tmp = malloc(sizeof *tmp * h * w);
  across(h, w, in, tmp);
  down(h, w, 1, tmp, out);
  if (h > 0 && w > 2) out[0] = tmp[1];
  free(tmp);
}

static double *volatile leaked;

__attribute__((noinline))
void kernel_leaked(int h, int w, const double *in, double *out) {
  double *tmp = malloc(sizeof *tmp * h * w);
  leaked = tmp;
  across(h, w, in, tmp);
  down(h, w, 1, tmp, out);
  if (h > 0 && w > 2) out[0] = leaked[1];
  free(tmp);
}

__attribute__((noinline))
void kernel_zero_border(int h, int w, const double *in, double *out) {
  double *tmp = calloc((size_t)h * w + 1, sizeof *tmp);
  across(h, w, in, tmp);
  down(h, w, 0, tmp, out);
  free(tmp);
}

/* The second round only reads. */
__attribute__((noinline))
void kernel_later_round(int h, int w, const double *in, double *out) {
  double *tmp = malloc(sizeof *tmp * h * w);
  for (int round = 0; round < rt(2); round++) {
    int rows = rt(round ? 0 : h);
    across(rows, w, in, tmp);
    down(h, w, 1, tmp, out);
  }
  free(tmp);
}

int main(void) {
  void (*kernels[])(int, int, const double *, double *) = {
      kernel_dead, kernel_read_later, kernel_leaked, kernel_zero_border, kernel_later_round};
  int sizes[][2] = {{0, 9}, {9, 2}, {2, 9}, {3, 3}, {41, 67}};
  for (int k = 0; k < 5; k++)
    for (int s = 0; s < 5; s++) {
      int h = rt(sizes[s][0]), w = rt(sizes[s][1]);
      double *in = reals(h * w + 1), *out = reals(h * w + 1);
      kernels[k](h, w, in, out);
      show("apart", out, h * w * sizeof *out);
      kernels[k](h, w, in, in);
      show("in place", in, h * w * sizeof *in);
      free(in);
      free(out);
    }
  return 0;
}
