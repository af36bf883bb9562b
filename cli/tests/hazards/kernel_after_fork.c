/* The source is single-threaded, so it may fork and call the kernel in the child;
   a thread pool started by an earlier call must not make the child wait forever. */
#define _DEFAULT_SOURCE
#include <sys/wait.h>
#include <unistd.h>
#include "hazard.h"

__attribute__((noinline))
void kernel(int n, uint32_t out[n][n], uint32_t in[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) out[i][j] = out[i][j] * 3u + in[j][i];
}

int main(void) {
  int n = rt(400), status;
  size_t bytes = sizeof(uint32_t) * n * n;
  void *a = words(n * n), *b = words(n * n);
  kernel(n, a, b);
  show("parent", a, bytes);
  fflush(stdout);
  pid_t child = fork();
  if (child < 0) return 2;
  if (child == 0) {
    alarm(3); /* a stuck child ends itself */
    kernel(n, a, b);
    show("child", a, bytes);
    fflush(stdout);
    _exit(0);
  }
  if (waitpid(child, &status, 0) != child) return 2;
  printf("child exit %d signal %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1,
         WIFSIGNALED(status) ? WTERMSIG(status) : 0);
  free(a); free(b);
  return status != 0;
}
