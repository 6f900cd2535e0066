#include "support/pool.h"

#include <cmocka.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, TASKS = 200 };

typedef struct tally {
  unsigned runs[TASKS];
  atomic_uint busy[THREADS], faults, by_workers;
} tally;

static void count_run(void *argument, uint64_t index, unsigned worker) {
  tally *seen = argument;
  if (worker >= THREADS || atomic_exchange(&seen->busy[worker], 1)) {
    seen->faults++;
    return;
  }
  seen->runs[index]++;
  seen->by_workers += worker != 0;
  if (index % 64 == 0) sched_yield();
  seen->busy[worker] = 0;
}

static bool runs_each_once(thread_pool *pool, unsigned count) {
  tally seen = {0};
  pool_run(pool, count, count_run, &seen);
  for (unsigned i = 0; i < TASKS; i++) seen.faults += seen.runs[i] != (i < count);
  return !seen.faults;
}

static int open_pool(void **pool) { return pool_create(THREADS, (thread_pool **)pool, NULL); }

static int close_pool(void **pool) {
  pool_destroy(*pool);
  return 0;
}

static void *run_many(void *pool) {
  for (unsigned count = 0; count <= TASKS; count += 1 + count / 8) {
    if (!runs_each_once(pool, count)) return NULL;
  }
  return pool;
}

static void serves_many_callers(void **pool) {
  pthread_t callers[6];
  for (unsigned i = 0; i < 6; i++) assert_int_equal(pthread_create(&callers[i], NULL, run_many, *pool), 0);
  for (unsigned i = 0; i < 6; i++) {
    void *passed = NULL;
    assert_int_equal(pthread_join(callers[i], &passed), 0);
    assert_non_null(passed);
  }
}

static void meet(void *barrier, uint64_t index, unsigned worker) {
  (void)index, (void)worker;
  pthread_barrier_wait(barrier);
}

// Returns only if every thread of the pool takes a task.
static void gather_all(thread_pool *pool) {
  pthread_barrier_t barrier;
  assert_int_equal(pthread_barrier_init(&barrier, NULL, THREADS), 0);
  pool_run(pool, THREADS, meet, &barrier);
  assert_int_equal(pthread_barrier_destroy(&barrier), 0);
}

static void wakes_sleeping_workers(void **pool) {
  for (unsigned round = 0; round < 5; round++) {
    gather_all(*pool);
    usleep(2000);
  }
}

typedef struct occupation {
  thread_pool *pool;
  pthread_barrier_t barrier;
} occupation;

static void stay(void *barrier, uint64_t index, unsigned worker) {
  meet(barrier, index, worker);
  meet(barrier, index, worker);
}

static void *occupy(void *argument) {
  occupation *held = argument;
  pool_run(held->pool, 1, stay, &held->barrier);
  return NULL;
}

static void callers_displace_workers(void **pool) {
  occupation held = {.pool = *pool};
  pthread_t callers[THREADS - 1];
  assert_int_equal(pthread_barrier_init(&held.barrier, NULL, THREADS), 0);
  for (unsigned i = 0; i < THREADS - 1; i++) assert_int_equal(pthread_create(&callers[i], NULL, occupy, &held), 0);
  pthread_barrier_wait(&held.barrier);
  tally seen = {0};
  pool_run(*pool, TASKS, count_run, &seen);
  pthread_barrier_wait(&held.barrier);
  for (unsigned i = 0; i < THREADS - 1; i++) assert_int_equal(pthread_join(callers[i], NULL), 0);
  assert_int_equal(seen.by_workers, 0);
}

static void works_after_fork(void **pool) {
  gather_all(*pool);
  pid_t child = fork();
  if (!child) {
    bool passed = runs_each_once(*pool, TASKS);
    pool_destroy(*pool);
    _exit(!passed);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void works_when_no_thread_can_start(void **pool) {
  pthread_attr_t usual, impossible;
  assert_int_equal(pthread_getattr_default_np(&usual), 0);
  assert_int_equal(pthread_attr_init(&impossible), 0);
  assert_int_equal(pthread_attr_setstacksize(&impossible, (size_t)1 << 60), 0);
  assert_int_equal(pthread_setattr_default_np(&impossible), 0);
  bool passed = runs_each_once(*pool, TASKS);
  assert_int_equal(pthread_setattr_default_np(&usual), 0);
  assert_true(passed);
}

#define WITH_POOL(test) cmocka_unit_test_setup_teardown(test, open_pool, close_pool)

int main(void) {
  const struct CMUnitTest tests[] = {WITH_POOL(serves_many_callers), WITH_POOL(wakes_sleeping_workers),
                                     WITH_POOL(callers_displace_workers), WITH_POOL(works_after_fork),
                                     WITH_POOL(works_when_no_thread_can_start)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
