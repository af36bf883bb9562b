/* The loop bounds live in memory that the body may overwrite; a bound must be
   read again after such a store, whether it shrinks or grows. */
#include "hazard.h"

__attribute__((noinline))
void kernel(const int *rows, const int *cols, int ld, int *a) {
  for (int i = 0; i < *rows; i++)
    for (int j = 0; j < *cols; j++)
      a[(long)j * ld + i] = 100 + i + j / 4;
}

int main(void) {
  int ld = rt(400), n = rt(180);
  for (int t = 0; t < 5; t++) {
    int *a = mem(sizeof *a * ld * ld), outside[2];
    int *rows = &outside[0], *cols = &outside[1];
    if (t == 1 || t == 4) rows = &a[8 * ld + 20];   /* shrinks to 122 */
    if (t == 2 || t == 4) cols = &a[12 * ld + 30];  /* shrinks to 133 */
    if (t == 3) rows = &a[160 * ld + 170];          /* grows to 310 */
    *rows = n;
    *cols = n;
    kernel(rows, cols, ld, a);
    printf("%d %d ", *rows, *cols);
    show("a", a, sizeof *a * ld * ld);
    free(a);
  }
  return 0;
}
