#include "tools/common/progress.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

// Wrapping is off while the line is drawn, so that a narrow terminal can still erase it.
#define ERASE "\r\033[K"
#define UNWRAPPED(text) "\033[?7l" text "\033[?7h"

static struct {
  bool running;
  pthread_t ticker;
  sem_t ended;
  char task[160];
  _Atomic(const char *) step;
} progress;

static void *tick(void *unused) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  unsigned seconds = 0;
  for (;;) {
    deadline.tv_sec++;
    if (sem_clockwait(&progress.ended, CLOCK_MONOTONIC, &deadline) == 0 || errno != ETIMEDOUT) break;
    (void)fprintf(stderr, ERASE UNWRAPPED("%s: %s, %u s"), progress.task, atomic_load(&progress.step), ++seconds);
  }
  if (seconds) (void)fputs(ERASE, stderr);
  return unused;
}

void progress_begin(const char *format, ...) {
  if (!isatty(STDERR_FILENO)) return;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(progress.task, sizeof progress.task, format, arguments);
  va_end(arguments);
  progress_step("planning");
  progress.running = sem_init(&progress.ended, 0, 0) == 0 && pthread_create(&progress.ticker, NULL, tick, NULL) == 0;
}

void progress_step(const char *step) { atomic_store(&progress.step, step); }

void progress_end(void) {
  if (!progress.running) return;
  sem_post(&progress.ended);
  pthread_join(progress.ticker, NULL);
  sem_destroy(&progress.ended);
  progress.running = false;
}
