/* Runs the kernels in the surroundings that the argument names, and prints a hash of each result.
   Link it with --wrap for malloc and GOMP_parallel; their counts go to the last line. */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include "../hazard.h"

typedef void Kernel(int, void *, void *, void *);
Kernel product, factor, sweep, roots, bytes;
static const struct { Kernel *run; size_t width; } kernels[] =
    {{product, 8}, {factor, 4}, {sweep, 8}, {roots, 8}, {bytes, 1}};
enum { KERNELS = 5, CALLERS = 3, LARGE = 150, PAGE = 1 << 16, SMALL_STACK = 1 << 17 };
enum Place { HEAP, AFTER_GUARD, BEFORE_GUARD };

static atomic_long mallocs, largest, forks;
static int starved;

void *__real_malloc(size_t);
void *__wrap_malloc(size_t size) {
  mallocs++;
  if ((long)size > largest) largest = size;
  if (starved) errno = ENOMEM;
  return starved ? NULL : __real_malloc(size);
}

void __real_GOMP_parallel(void (*)(void *), void *, unsigned, unsigned);
void __wrap_GOMP_parallel(void (*work)(void *), void *data, unsigned threads, unsigned flags) {
  forks++;
  __real_GOMP_parallel(work, data, threads, flags);
}

static char *array(size_t count, size_t width, enum Place place, unsigned seed) {
  size_t size = count * width, pages = (size + PAGE - 1) / PAGE * PAGE;
  char *start;
  if (place == HEAP) {
    start = mem(size);
  } else {
    start = (char *)mmap(0, pages + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + PAGE;
    if (mprotect(start, pages, PROT_READ | PROT_WRITE)) exit(2);
    if (place == BEFORE_GUARD) start += pages - size;
  }
  for (size_t i = 0; i < count; i++) {
    int number = rand_r(&seed) % 256;
    if (width == 8) ((double *)start)[i] = (number - 100) / 157.0;
    else if (width == 4) ((float *)start)[i] = (number - 100) / 1570.0f;
    else start[i] = number;
  }
  return start;
}

struct results { uint64_t hash[KERNELS]; int error[KERNELS + 1]; };

static struct results run_all(int n, enum Place place) {
  struct results results = {0};
  for (int k = 0; k < KERNELS; k++) {
    size_t count = (size_t)n * n, width = kernels[k].width;
    char *all[3];
    for (int i = 0; i < 3; i++) all[i] = array(count, width, place, i + 1);
    errno = 0;
    kernels[k].run(n, all[0], all[1], all[2]);
    results.error[k] = errno;
    for (size_t i = 0; i < count * width; i++) results.hash[k] = results.hash[k] * 31 + all[0][i];
    for (int i = 0; i < 3 && place == HEAP; i++) free(all[i]);
  }
  return results;
}

static void print(struct results results) {
  for (int k = 0; k < KERNELS; k++) printf("%llx/%d ", (long long)results.hash[k], results.error[k]);
  puts("");
  fflush(stdout);
}

static struct results of_callers[CALLERS];
static atomic_int next_caller;

static void call(void *unused) { of_callers[next_caller++] = run_all(LARGE, HEAP); }
static void *start(void *unused) { return call(unused), unused; }

int main(int argc, char **argv) {
  const char *mode = argv[1];
  starved = !strcmp(mode, "starved");
  if (!strcmp(mode, "guarded") || !strcmp(mode, "small")) {
    int guarded = mode[0] == 'g';
    for (int n = 1; n < 70; n += 1 + n / 16) {
      print(run_all(n, guarded ? AFTER_GUARD : HEAP));
      if (guarded) print(run_all(n, BEFORE_GUARD));
    }
  }
  print(run_all(LARGE, HEAP));
  if (!strcmp(mode, "team")) __real_GOMP_parallel(call, NULL, CALLERS, 0);
  if (!strcmp(mode, "callers")) {
    pthread_t threads[CALLERS];
    pthread_attr_t small;
    if (pthread_attr_init(&small) || pthread_attr_setstacksize(&small, SMALL_STACK)) return 2;
    for (int t = 0; t < CALLERS; t++)
      if (pthread_create(&threads[t], &small, start, NULL)) return 2;
    for (int t = 0; t < CALLERS; t++) pthread_join(threads[t], NULL);
  }
  for (int t = 0; t < next_caller; t++) print(of_callers[t]);
  /* The threads exist by now, and must follow a change in the floating-point environment. */
  if (!strcmp(mode, "rounding")) fesetround(FE_UPWARD), print(run_all(LARGE, HEAP));
  if (!strcmp(mode, "fork")) {
    int status;
    if (fork() == 0) alarm(50), print(run_all(LARGE, HEAP)), _exit(0);
    if (wait(&status) < 0 || status != 0) return 3;
  }
  printf("%ld %ld %ld\n", mallocs, largest, forks);
}
