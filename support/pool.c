// Each worker has a mailbox. A caller offers its batch to idle workers, works on it too, and takes back the offers that
// nobody accepted. So it never waits for a worker that is slow to wake, could not be started, or was lost in a fork.
#include "support/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "support/bits.h"
#include "support/failure.h"

// Long enough to stay awake between the passes of a transform and between calls in a loop.
#define SPIN_NANOSECONDS 100000
#define CALLER_ASLEEP 0x80000000U

typedef struct batch {
  pool_task task;
  void *argument;
  uint64_t count;
  _Alignas(64) _Atomic uint64_t next;
  _Alignas(64) atomic_uint helpers; // offers not yet finished or taken back, and CALLER_ASLEEP
} batch;

// A mailbox holds one of these or the address of a batch on offer.
enum { IDLE, WORKING, CLOSED };

typedef struct worker {
  _Alignas(64) atomic_uintptr_t mailbox;
  atomic_uint asleep;
  _Alignas(64) atomic_bool started;
  pid_t process; // where the thread runs; 0 if nowhere
  pthread_t thread;
  thread_pool *pool;
} worker;

struct thread_pool {
  unsigned threads;
  atomic_uint sleepers;
  _Alignas(64) atomic_uint active; // callers and the workers that they hold
  worker workers[];                // the first stands for the caller and has no thread
};

static void sleep_while(atomic_uint *word, unsigned value) {
  (void)syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

static void wake(atomic_uint *word) { (void)syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0); }

typedef struct spinner {
  unsigned turns;
  int64_t deadline;
} spinner;

// False once it is time to sleep.
static bool spin(spinner *state) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
  if (++state->turns % 64) return true;
  (void)sched_yield();
  struct timespec clock;
  (void)clock_gettime(CLOCK_MONOTONIC, &clock);
  int64_t now = clock.tv_sec * 1000000000 + clock.tv_nsec;
  if (!state->deadline) state->deadline = now + SPIN_NANOSECONDS;
  return now < state->deadline;
}

static uintptr_t await_mail(worker *self) {
  spinner state = {0};
  for (;;) {
    uintptr_t mail = atomic_load(&self->mailbox);
    if (mail != IDLE) return mail;
    if (spin(&state)) continue;
    atomic_fetch_add(&self->pool->sleepers, 1);
    atomic_store(&self->asleep, 1);
    if (atomic_load(&self->mailbox) == IDLE) sleep_while(&self->asleep, 1);
    atomic_store(&self->asleep, 0);
    atomic_fetch_sub(&self->pool->sleepers, 1);
    state = (spinner){0};
  }
}

static bool rouse(worker *sleeper) {
  if (!atomic_load(&sleeper->asleep) || !atomic_exchange(&sleeper->asleep, 0)) return false;
  wake(&sleeper->asleep);
  return true;
}

// A wake-up costs as much as a small task. So the caller makes only a few, and those workers make the rest.
static void rouse_offered(thread_pool *pool, const batch *work, unsigned most) {
  for (unsigned i = 1; i < pool->threads && most && atomic_load(&pool->sleepers); i++) {
    if (atomic_load(&pool->workers[i].mailbox) == (uintptr_t)work) most -= rouse(&pool->workers[i]);
  }
}

static bool run_next(batch *work, unsigned number) {
  uint64_t index = atomic_fetch_add(&work->next, 1);
  if (index >= work->count) return false;
  work->task(work->argument, index, number);
  return true;
}

static void *serve(void *argument) {
  worker *self = argument;
  thread_pool *pool = self->pool;
  for (uintptr_t mail; (mail = await_mail(self)) != CLOSED;) {
    if (!atomic_compare_exchange_strong(&self->mailbox, &mail, WORKING)) continue;
    batch *work = (batch *)mail;
    rouse_offered(pool, work, UINT_MAX);
    // A worker gives its processor up to a caller that has arrived since.
    while (atomic_load(&pool->active) <= pool->threads && run_next(work, (unsigned)(self - pool->workers))) continue;
    atomic_store(&self->mailbox, IDLE);
    atomic_fetch_sub(&pool->active, 1);
    if (atomic_fetch_sub(&work->helpers, 1) == (CALLER_ASLEEP | 1)) wake(&work->helpers);
  }
  return NULL;
}

// The host's signals are not for our threads.
static void start(worker *fresh) {
  sigset_t all, before;
  (void)sigfillset(&all);
  (void)pthread_sigmask(SIG_SETMASK, &all, &before);
  if (!pthread_create(&fresh->thread, NULL, serve, fresh)) fresh->process = getpid();
  (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void give_up(thread_pool *pool, batch *work, unsigned places) {
  if (!places) return;
  atomic_fetch_sub(&pool->active, places);
  atomic_fetch_sub(&work->helpers, places);
}

// A cache line takes 0.1 us to pass between cores, so the counters change once for all the offers.
static void recruit(thread_pool *pool, batch *work) {
  unsigned active = atomic_load(&pool->active);
  if (active >= pool->threads) return;
  uint64_t covered = atomic_load(&work->next) + atomic_load(&work->helpers) + 1;
  if (covered >= work->count) return;
  unsigned places = (unsigned)smaller(pool->threads - active, work->count - covered);
  atomic_fetch_add(&pool->active, places);
  atomic_fetch_add(&work->helpers, places);
  for (unsigned i = 1; i < pool->threads && places; i++) {
    worker *candidate = &pool->workers[i];
    uintptr_t mail = IDLE;
    if (!atomic_compare_exchange_strong(&candidate->mailbox, &mail, (uintptr_t)work)) continue;
    places--;
    if (!atomic_load(&candidate->started) && !atomic_exchange(&candidate->started, true)) start(candidate);
  }
  give_up(pool, work, places);
  rouse_offered(pool, work, 2);
}

static void dismiss(thread_pool *pool, batch *work) {
  if (!atomic_load(&work->helpers)) return;
  unsigned unaccepted = 0;
  for (unsigned i = 1; i < pool->threads; i++) {
    uintptr_t mail = atomic_load(&pool->workers[i].mailbox);
    unaccepted += mail == (uintptr_t)work && atomic_compare_exchange_strong(&pool->workers[i].mailbox, &mail, IDLE);
  }
  give_up(pool, work, unaccepted);
  spinner state = {0};
  while (atomic_load(&work->helpers) && spin(&state)) continue;
  for (unsigned left; (left = atomic_fetch_or(&work->helpers, CALLER_ASLEEP) & ~CALLER_ASLEEP);) {
    sleep_while(&work->helpers, left | CALLER_ASLEEP);
  }
}

void pool_run(thread_pool *pool, uint64_t count, pool_task task, void *argument) {
  batch work = {.task = task, .argument = argument, .count = count};
  atomic_fetch_add(&pool->active, 1);
  do {
    recruit(pool, &work);
  } while (run_next(&work, 0));
  dismiss(pool, &work);
  atomic_fetch_sub(&pool->active, 1);
}

zkpoly_status pool_create(unsigned threads, thread_pool **pool, zkpoly_error *error) {
  if (!threads) {
    cpu_set_t available[8];
    bool known = !sched_getaffinity(0, sizeof available, available);
    threads = known ? (unsigned)CPU_COUNT_S(sizeof available, available) : 1;
  }
  size_t bytes = sizeof(thread_pool) + threads * sizeof(worker);
  thread_pool *created = aligned_alloc(_Alignof(thread_pool), bytes);
  if (!created) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no host memory for a pool of %u threads", threads);
  memset(created, 0, bytes);
  created->threads = threads;
  for (unsigned i = 0; i < threads; i++) created->workers[i].pool = created;
  *pool = created;
  return ZKPOLY_OK;
}

void pool_destroy(thread_pool *pool) {
  if (!pool) return;
  for (unsigned i = 1; i < pool->threads; i++) {
    atomic_store(&pool->workers[i].mailbox, CLOSED);
    rouse(&pool->workers[i]);
  }
  for (unsigned i = 1; i < pool->threads; i++) {
    if (pool->workers[i].process == getpid()) (void)pthread_join(pool->workers[i].thread, NULL);
  }
  free(pool);
}

unsigned pool_threads(const thread_pool *pool) { return pool->threads; }
