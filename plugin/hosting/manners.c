// The host's own contexts, streams and captures.
#include <cmocka.h>
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

#include "plugin/hosting/host.h"

static const job_shape transform = {"babybear", ZKPOLY_OP_EXTEND, 14, 5, .from_values = true};
// Its plan owns device memory.
static const job_shape opening = {"babybear",       ZKPOLY_OP_EVALUATE, 12, 5, .degree = 4,
                                  .point_count = 2, .pair_count = 3};

typedef struct relay {
  CUcontext current;
  unsigned leg;
  hosted_job job;
} relay;

static void run_leg(unsigned index, void *shared) {
  (void)index;
  relay *r = shared;
  hosted_job *job = &r->job;
  if (r->current) CHECK_CUDA(host.push(r->current));
  if (r->leg == 0) {
    *job = job_in(NULL);
    CHECK_OK(job, job_open(job, &opening));
  } else if (r->leg == 1) {
    CHECK_OK(job, job_execute(job));
    check_result(job, expected_digest(&opening));
  } else if (r->leg == 2) {
    zkpoly_buffer vast;
    CHECK_JOB(job, host.api->memory_allocate(job->context, ZKPOLY_SPACE_DEVICE, 1ULL << 42, &vast, &job->error),
              ZKPOLY_OUT_OF_MEMORY);
    job->args.input.space = ZKPOLY_SPACE_PINNED;
    CHECK_JOB(job, job_execute(job), ZKPOLY_BAD_BUFFER);
    job->args.input.space = ZKPOLY_SPACE_DEVICE;
  } else {
    job_close(job);
    leave_context(job);
  }
  CUcontext after = NULL;
  CHECK_CUDA(host.current(&after));
  CHECK(after == r->current);
  if (r->current) CHECK_CUDA(host.pop(&after));
}

// Creating, running, failing and destroying are each on a thread of their own.
void the_current_context_is_left_as_it_was(void **state) {
  (void)state;
  if (!host.primary) skip();
  CUcontext choices[] = {NULL, host.primary, NULL};
  if (host.real_gpu) CHECK_CUDA(host.context_create(&choices[2], NULL, 0, 0, 0));
  for (unsigned i = 0; i < 2U + host.real_gpu; i++) {
    for (relay r = {.current = choices[i]}; r.leg < 4; r.leg++) on_threads(1, run_leg, &r);
  }
  if (host.real_gpu) CHECK_CUDA(host.context_destroy(choices[2]));
}

// Holds a stream's later work back until it is opened, or for so long.
typedef struct gate {
  sem_t opened;
  struct timespec deadline;
  atomic_bool has_expired;
} gate;

static void wait_at_gate(void *argument) {
  gate *g = argument;
  int result = 0;
  while ((result = sem_timedwait(&g->opened, &g->deadline)) != 0 && errno == EINTR) continue;
  g->has_expired = result != 0;
}

static void shut_gate(gate *g, CUstream stream, long milliseconds) {
  const long second = 1000000000;
  CHECK(sem_init(&g->opened, 0, 0) == 0 && clock_gettime(CLOCK_REALTIME, &g->deadline) == 0);
  g->has_expired = false;
  g->deadline.tv_nsec += milliseconds * 1000000;
  g->deadline.tv_sec += g->deadline.tv_nsec / second;
  g->deadline.tv_nsec %= second;
  CHECK_CUDA(host.call_back(stream, wait_at_gate, g));
}

// Leaves the primary context current.
static hosted_job job_on_own_stream(CUstream *stream) {
  hosted_job job = job_in(NULL);
  host.api->stream_destroy(job.stream);
  CHECK_CUDA(host.push(host.primary));
  CHECK_CUDA(host.stream_create(stream, CU_STREAM_NON_BLOCKING));
  CHECK_OK(&job, host.api->stream_wrap(job.context, *stream, &job.stream, &job.error));
  return job;
}

static void leave_own_stream(hosted_job *job, CUstream stream) {
  CUcontext popped = NULL;
  leave_context(job);
  CHECK_CUDA(host.stream_destroy(stream));
  CHECK_CUDA(host.pop(&popped));
}

static void execute_and_destroy_plan(hosted_job *job) {
  CHECK_OK(job, job_execute(job));
  host.api->plan_destroy(job->plan);
  job->plan = NULL;
}

static void check_pending(hosted_job *job, CUstream stream, const job_shape *shape) {
  const uint64_t expected = expected_digest(shape);
  gate g;
  // The driver may wait for the device at a kernel's first launch, so this is not the first.
  check_run(job, shape, expected);
  CHECK_OK(job, job_open(job, shape));
  shut_gate(&g, stream, 20000);
  execute_and_destroy_plan(job);
  CHECK(!g.has_expired && sem_post(&g.opened) == 0);
  check_result(job, expected);
  job_close(job);

  // These two must wait, or what comes next would take memory that is still in use.
  for (unsigned trims = 0; trims < 2; trims++) {
    CHECK_OK(job, job_open(job, shape));
    shut_gate(&g, stream, 100);
    execute_and_destroy_plan(job);
    if (trims) CHECK_OK(job, host.api->context_trim(job->context, &job->error));
    if (!trims) host.api->memory_free(job->context, &job->args.input);
    CHECK(g.has_expired);
    check_result(job, expected);
    job_close(job);
  }
}

void objects_may_be_destroyed_with_work_pending(void **state) {
  (void)state;
  if (!host.real_gpu) skip();
  CUstream stream = NULL;
  hosted_job job = job_on_own_stream(&stream);
  check_pending(&job, stream, &transform);
  check_pending(&job, stream, &opening);
  leave_own_stream(&job, stream);
}

// The global mode is the strictest, and the one that frameworks use.
void a_stream_capture_of_the_hosts_survives(void **state) {
  (void)state;
  if (!host.real_gpu) skip();
  const job_shape *shapes[] = {&transform, &opening, &transform};
  hosted_job jobs[COUNT_OF(shapes)];
  CUstream stream = NULL;
  CUgraph graph = NULL;
  hosted_job owner = job_on_own_stream(&stream);
  CHECK_CUDA(host.begin_capture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (unsigned i = 0; i < COUNT_OF(jobs); i++) {
    jobs[i] = job_in(NULL);
    jobs[i].on_host = i == 2;
    CHECK_OK(&jobs[i], job_open(&jobs[i], shapes[i]));
    execute_and_destroy_plan(&jobs[i]);
    check_result(&jobs[i], expected_digest(shapes[i]));
  }
  CHECK_CUDA(host.end_capture(stream, &graph));
  CHECK_CUDA(host.graph_destroy(graph));
  for (unsigned i = 0; i < COUNT_OF(jobs); i++) {
    job_close(&jobs[i]);
    leave_context(&jobs[i]);
  }
  leave_own_stream(&owner, stream);
}

// Freeing cannot wait for the device during a capture, and spoils that. It must not spoil pending work too.
void freeing_during_a_capture_harms_no_result(void **state) {
  (void)state;
  if (!host.real_gpu) skip();
  const uint64_t expected = expected_digest(&transform);
  CUstream stream = NULL, captured = NULL;
  CUgraph graph = NULL;
  gate g;
  hosted_job job = job_on_own_stream(&stream);
  CHECK_CUDA(host.stream_create(&captured, CU_STREAM_NON_BLOCKING));
  check_run(&job, &transform, expected);
  CHECK_OK(&job, job_open(&job, &transform));
  shut_gate(&g, stream, 200);
  CHECK_OK(&job, job_execute(&job));
  CHECK_CUDA(host.begin_capture(captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
  host.api->memory_free(job.context, &job.args.input);
  if (host.end_capture(captured, &graph) == CUDA_SUCCESS) CHECK_CUDA(host.graph_destroy(graph));
  check_result(&job, expected);
  job_close(&job);
  CHECK_CUDA(host.stream_destroy(captured));
  leave_own_stream(&job, stream);
}
