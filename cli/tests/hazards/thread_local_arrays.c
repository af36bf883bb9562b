/* A thread-local object named in the nest is the caller's copy; iterations handed
   to worker threads must not use the workers' own copies. */
#include <pthread.h>
#include "hazard.h"

_Thread_local uint32_t table[200][200];
_Thread_local uint32_t factor;

__attribute__((noinline))
void kernel(int n, uint32_t in[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) table[i][j] += in[j][i] * factor;
}

static void *work(void *label) {
  int n = rt(200);
  void *in = words(n * n);
  factor = rnd() | 1u;
  kernel(n, in);
  kernel(n, in);
  show(label, table, sizeof table);
  free(in);
  return NULL;
}

int main(void) {
  work("main");
  pthread_t th;
  if (pthread_create(&th, NULL, work, "thread")) return 2;
  pthread_join(th, NULL);
  show("main again", table, sizeof table);
  return 0;
}
