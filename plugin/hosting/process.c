// Loading, unloading, forking and exiting, and the faults that last as long as a process.
#include <cmocka.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/hosting/host.h"

enum { LOADS = 100, FORK_SECONDS = 120 };

static const job_shape small = {"babybear", ZKPOLY_OP_NTT, .log_length = 8, .batch = 3};
static const job_shape threaded = {"goldilocks", ZKPOLY_OP_NTT, .log_length = 13, .batch = 8};

// Under another name, the loader takes the library for a new one.
static int copy_library(char *path, size_t bytes) {
  const int original = open(host.library, O_RDONLY), copy = memfd_create("libzkpoly.so", 0);
  CHECK(original >= 0 && copy >= 0 && sendfile(copy, original, NULL, INT32_MAX) > 0 && close(original) == 0);
  (void)snprintf(path, bytes, "/proc/self/fd/%d", copy);
  return copy;
}

static void *load(const char *path, int scope, hosted_job *job) {
  void *library = dlopen(path, RTLD_NOW | scope);
  CHECK(library);
  *job = (hosted_job){.api = ((zkpoly_get_api_function)dlsym(library, "zkpoly_get_api"))(ZKPOLY_API_VERSION)};
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = host.backend};
  CHECK_OK(job, job->api->context_create(&desc, &job->context, &job->error));
  return library;
}

void the_library_may_be_loaded_again_and_again(void **state) {
  (void)state;
  const uint64_t expected = expected_digest(&small);
  char path[32];
  copy_library(path, sizeof path);
  for (unsigned turn = 0; turn < LOADS; turn++) {
    hosted_job job;
    void *library = load(path, RTLD_LOCAL, &job);
    check_run(&job, &small, expected);
    leave_context(&job);
    CHECK(dlclose(library) == 0);
  }
}

void two_copies_work_in_one_process(void **state) {
  (void)state;
  char paths[2][32];
  hosted_job jobs[2];
  for (unsigned i = 0; i < 2; i++) {
    copy_library(paths[i], sizeof paths[i]);
    load(paths[i], RTLD_GLOBAL, &jobs[i]);
  }
  CHECK(jobs[0].api != jobs[1].api && jobs[0].api->execute != jobs[1].api->execute);
  const char *const fields[] = {"babybear", "goldilocks", "bn254", "bls12_381"};
  for (unsigned turn = 0; turn < 2 * COUNT_OF(fields); turn++) {
    const job_shape shape = {fields[turn / 2], ZKPOLY_OP_INTT, .log_length = 6, .batch = 2};
    check_run(&jobs[turn % 2], &shape, expected_digest(&shape));
  }
  for (unsigned i = 0; i < 2; i++) leave_context(&jobs[i]);
}

// ThreadSanitizer cannot follow the child of a process that has threads.
static void require_fork(void) {
#ifdef __SANITIZE_THREAD__
  skip();
#endif
}

static void go_on_after_fork(hosted_job *job, uint64_t expected) {
  (void)alarm(FORK_SECONDS);
  const bool on_cpu = host.backend == ZKPOLY_BACKEND_CPU;
  CHECK_JOB(job, job_execute(job), on_cpu ? ZKPOLY_OK : ZKPOLY_WRONG_CONTEXT);
  if (on_cpu) check_result(job, expected);
  job_close(job);
  leave_context(job);
  *job = (hosted_job){.api = host.api};
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA, .threads = 1};
  if (!on_cpu) CHECK_JOB(job, host.api->context_create(&desc, &job->context, &job->error), ZKPOLY_NO_DRIVER);
  desc.backend = on_cpu ? ZKPOLY_BACKEND_CPU : ZKPOLY_BACKEND_AUTO;
  CHECK_OK(job, host.api->context_create(&desc, &job->context, &job->error));
  check_run(job, &threaded, expected);
  _exit(EXIT_SUCCESS);
}

void a_forked_child_computes_or_is_refused(void **state) {
  (void)state;
  require_fork();
  const uint64_t expected = expected_digest(&threaded);
  hosted_job job = job_in(NULL);
  CHECK_OK(&job, job_open(&job, &threaded));
  CHECK_OK(&job, job_execute(&job));
  const pid_t child = fork();
  if (!child) go_on_after_fork(&job, expected);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  CHECK_OK(&job, job_execute(&job));
  check_result(&job, expected);
  job_close(&job);
  leave_context(&job);
}

enum { BUSY_FORKS = 20 };

typedef struct busy_context {
  zkpoly_context *context;
  uint64_t expected;
  atomic_uint rounds;
  atomic_bool is_over;
} busy_context;

// Building its table takes much of the time of planning it.
static const job_shape tabled = {"mersenne31", ZKPOLY_OP_NTT, .log_length = 15, .batch = 1, .on_circle = true};

static void use_what_was_busy(const busy_context *busy) {
  (void)alarm(FORK_SECONDS);
  hosted_job job = {.api = host.api, .context = busy->context};
  if (host.backend == ZKPOLY_BACKEND_CPU) {
    check_run(&job, &tabled, busy->expected);
  } else {
    CHECK_JOB(&job, job_run(&job, &tabled, &(uint64_t){0}), ZKPOLY_WRONG_CONTEXT);
  }
  (void)host.api->context_trim(job.context, NULL);
  leave_context(&job);
  _exit(EXIT_SUCCESS);
}

static void plan_or_fork(unsigned index, void *shared) {
  busy_context *busy = shared;
  for (hosted_job job = {.api = host.api, .context = busy->context}; index && !busy->is_over; busy->rounds++) {
    CHECK_OK(&job, job_open(&job, &tabled));
    job_close(&job);
    CHECK_OK(&job, host.api->context_trim(job.context, &job.error));
  }
  for (unsigned turn = 0; !index && turn < BUSY_FORKS; turn++) {
    while (busy->rounds <= turn) (void)sched_yield();
    const pid_t child = fork();
    if (!child) use_what_was_busy(busy);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  busy->is_over = true;
}

void a_fork_during_another_threads_call_never_hangs(void **state) {
  (void)state;
  require_fork();
  hosted_job owner = job_in(NULL);
  busy_context busy = {.context = owner.context, .expected = expected_digest(&tabled)};
  on_threads(2, plan_or_fork, &busy);
  leave_context(&owner);
}

// Here the plugin is the first to start CUDA, and nothing is destroyed.
void exit_with_work_in_flight(void) {
  static hosted_job job;
  const job_shape large = {"bn254", ZKPOLY_OP_NTT, .log_length = 20, .batch = 1};
  job = job_in(NULL);
  CHECK_OK(&job, job_open(&job, host.real_gpu ? &large : &threaded));
  for (unsigned turn = 0; turn < (host.real_gpu ? 200 : 1); turn++) CHECK_OK(&job, job_execute(&job));
}

void the_process_may_exit_with_work_in_flight(void **state) {
  (void)state;
  check_in_child("exit_with_work_in_flight");
}

void hide_the_device(void) {
  hosted_job job = {.api = host.api};
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA};
  CHECK(setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0);
  CHECK_JOB(&job, host.api->context_create(&desc, &job.context, &job.error), ZKPOLY_NO_DEVICE);
  CHECK_OK(&job, host.api->context_create(NULL, &job.context, &job.error));
  check_run(&job, &small, expected_digest(&small));
  leave_context(&job);
}

void a_hidden_device_is_reported(void **state) {
  (void)state;
  if (!host.real_gpu) skip();
  check_in_child("hide_the_device");
}

// A kernel of the host's traps, which ends all CUDA work in this process and touches no other.
void lose_the_device(void) {
  static const char trap[] = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry fault() { trap; }\n";
  CUmodule module = NULL;
  CUfunction fault = NULL;
  start_cuda();
  hosted_job job = job_in(NULL);
  CHECK_OK(&job, job_open(&job, &threaded));
  CHECK_CUDA(host.push(host.primary));
  CHECK_CUDA(host.module_load(&module, trap));
  CHECK_CUDA(host.module_function(&fault, module, "fault"));
  CHECK_CUDA(host.launch(fault, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
  CHECK_JOB(&job, host.api->stream_synchronize(job.context, NULL, &job.error), ZKPOLY_DEVICE_LOST);
  CHECK_JOB(&job, job_execute(&job), ZKPOLY_DEVICE_LOST);
  job_close(&job);
  leave_context(&job);
  job = (hosted_job){.api = host.api};
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA};
  CHECK_JOB(&job, host.api->context_create(&desc, &job.context, &job.error), ZKPOLY_DEVICE_LOST);
  CHECK_OK(&job, host.api->context_create(NULL, &job.context, &job.error));
  check_run(&job, &small, expected_digest(&small));
  leave_context(&job);
}

void a_lost_device_is_reported(void **state) {
  (void)state;
  if (!host.real_gpu) skip();
  check_in_child("lose_the_device");
}
