// Many threads, streams and contexts at once.
#include <stdatomic.h>

#include "plugin/hosting/host.h"

enum { STREAMS = 8, REPEATS = 4, RACERS = 16 };

typedef struct shared_plan {
  hosted_job jobs[STREAMS];
  uint64_t expected;
} shared_plan;

static void use_shared_plan(unsigned index, void *shared) {
  shared_plan *all = shared;
  hosted_job *job = &all->jobs[index];
  for (unsigned turn = 0; turn < REPEATS; turn++) {
    CHECK_OK(job, host.api->execute(all->jobs[0].plan, &job->args, &job->error));
  }
  check_result(job, all->expected);
}

// Its passes meet in the workspace, which half of the streams borrow.
void one_plan_serves_many_streams_and_threads(void **state) {
  (void)state;
  const job_shape shape = {"babybear", ZKPOLY_OP_EXTEND, host.real_gpu ? 18 : 13, host.real_gpu ? 32 : 3,
                           .from_values = true};
  shared_plan all = {.expected = expected_digest(&shape)};
  for (unsigned i = 0; i < STREAMS; i++) {
    all.jobs[i] = job_in(i ? all.jobs[0].context : NULL);
    all.jobs[i].poison = i % 2 ? i : 0;
    all.jobs[i].on_host = i % 4 == 2;
    CHECK_OK(&all.jobs[i], job_open(&all.jobs[i], &shape));
  }
  on_threads(STREAMS, use_shared_plan, &all);
  for (unsigned i = 0; i < STREAMS; i++) job_close(&all.jobs[i]);
  for (unsigned i = 1; i < STREAMS; i++) host.api->stream_destroy(all.jobs[i].stream);
  leave_context(&all.jobs[0]);
}

typedef struct two_roots {
  job_shape shapes[2];
  uint64_t expected[2];
  atomic_bool is_over;
} two_roots;

// The first thread keeps one context busy while the second makes and destroys others.
static void use_own_root(unsigned index, void *shared) {
  two_roots *both = shared;
  for (unsigned turn = 0; turn < (index ? REPEATS : 1); turn++) {
    hosted_job job = job_in(NULL);
    do {
      check_run(&job, &both->shapes[index], both->expected[index]);
    } while (!index && !both->is_over);
    leave_context(&job);
  }
  both->is_over = true;
}

void contexts_with_different_roots_are_apart(void **state) {
  (void)state;
  two_roots both = {.is_over = false};
  for (unsigned i = 0; i < 2; i++) {
    both.shapes[i] = (job_shape){"goldilocks", ZKPOLY_OP_NTT, 12, 3, .negated_root = i};
    both.expected[i] = expected_digest(&both.shapes[i]);
  }
  CHECK(both.expected[0] != both.expected[1]);
  on_threads(2, use_own_root, &both);
}

enum { RISING_SHAPES = 8 };

typedef struct race {
  zkpoly_context *context;
  job_shape shapes[RISING_SHAPES];
  uint64_t expected[RISING_SHAPES];
} race;

// Neighbours go in opposite directions, and one thread trims the tables meanwhile.
static void rise(unsigned index, void *shared) {
  const race *r = shared;
  hosted_job job = job_in(r->context);
  for (unsigned i = index % 2; i < RISING_SHAPES; i += 2) {
    check_run(&job, &r->shapes[i], r->expected[i]);
    if (!index) CHECK_OK(&job, host.api->context_trim(r->context, &job.error));
  }
  host.api->stream_destroy(job.stream);
}

void threads_race_to_fill_a_cold_context(void **state) {
  (void)state;
  race r;
  for (unsigned i = 0; i < RISING_SHAPES; i++) {
    r.shapes[i] = (job_shape){"koalabear", ZKPOLY_OP_NTT + i % 2, .log_length = 3 + i / 2 * 3, .batch = 2};
    r.expected[i] = expected_digest(&r.shapes[i]);
  }
  for (unsigned restart = 0; restart < (host.backend == ZKPOLY_BACKEND_CPU ? 100 : 10); restart++) {
    hosted_job first = job_in(NULL);
    r.context = first.context;
    on_threads(RACERS, rise, &r);
    leave_context(&first);
  }
}
