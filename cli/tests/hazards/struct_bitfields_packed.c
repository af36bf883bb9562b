/* Neighbouring bit-fields share a storage unit, and packed fields are misaligned with
   an odd stride; stores must keep the other fields and assume no extra alignment. */
#include "hazard.h"

struct cell { unsigned lo : 3, mid : 11, hi : 18; };
struct __attribute__((packed)) record { uint8_t tag; uint32_t count; double weight; uint16_t id; };

__attribute__((noinline))
void kernel_bits(int n, struct cell c[n][n]) {
  for (int j = 0; j < n - 1; j++)
    for (int i = 1; i < n; i++) {
      c[i][j].mid = (c[i - 1][j + 1].hi + c[i][j].lo) & 0x7ffu;
      c[i - 1][j].hi = (c[i][j].mid * 37u + c[i - 1][j].hi) & 0x3ffffu;
    }
}

__attribute__((noinline))
void kernel_packed(int n, struct record r[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) {
      r[i][j].count += r[i - 1][j].count * 3u + r[i][j].tag;
      r[i][j].weight = r[i - 1][j].weight * 0.5 + r[i][j].id;
    }
}

int main(void) {
  int n = rt(170);
  struct cell (*c)[n] = mem(sizeof(struct cell) * n * n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      uint32_t v = rnd();
      c[i][j] = (struct cell){v & 7u, v >> 3 & 0x7ffu, v >> 14};
    }
  kernel_bits(n, c);
  show("bits", c, sizeof(struct cell) * n * n);
  free(c);
  for (int skew = 0; skew < 4; skew++) {
    size_t bytes = sizeof(struct record) * n * n + skew;
    unsigned char *raw = mem(bytes);
    struct record (*r)[n] = (void *)(raw + rt(skew));
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        uint32_t v = rnd();
        r[i][j] = (struct record){(uint8_t)v, v, v / 7.0, (uint16_t)(v >> 9)};
      }
    kernel_packed(n, r);
    show("packed", raw, bytes);
    free(raw);
  }
  return 0;
}
