#include "plugin/hosting/host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 16 };

host_program host;

void check_that(bool condition, const char *text, const char *file, int line) {
  if (condition) return;
  (void)fprintf(stderr, "FAILED at %s:%d: %s\n", file, line, text);
  _exit(EXIT_FAILURE);
}

void check_status(int status, int expected, const char *message, const char *text, const char *file, int line) {
  if (status != expected) (void)fprintf(stderr, "the status is %d, not %d. %s\n", status, expected, message);
  check_that(status == expected, text, file, line);
}

void start_cuda(void) {
  if (host.backend == ZKPOLY_BACKEND_CPU) return;
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  CHECK(driver);
  PFN_cuGetProcAddress_v12000 find = (PFN_cuGetProcAddress_v12000)dlsym(driver, "cuGetProcAddress_v2");
#define FIND(member, symbol, version) \
  CHECK_CUDA(find(#symbol, (void **)&host.member, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL));
  HOST_CALLS(FIND)
  CHECK_CUDA(host.init(0));
  CHECK_CUDA(host.retain(&host.primary, 0));
}

hosted_job job_in(zkpoly_context *context) {
  hosted_job job = {.api = host.api, .context = context};
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = host.backend, .threads = 3};
  if (!context) CHECK_OK(&job, host.api->context_create(&desc, &job.context, &job.error));
  CHECK_OK(&job, host.api->stream_create(job.context, &job.stream, &job.error));
  return job;
}

void leave_context(hosted_job *job) {
  job->api->stream_destroy(job->stream);
  job->api->context_destroy(job->context);
}

uint64_t expected_digest(const job_shape *shape) {
  hosted_job job = {.api = host.api};
  zkpoly_context_desc desc = {.size = sizeof desc, .flags = ZKPOLY_CONTEXT_VERIFY, .backend = ZKPOLY_BACKEND_CPU};
  uint64_t digest = 0;
  CHECK_OK(&job, host.api->context_create(&desc, &job.context, &job.error));
  CHECK_OK(&job, job_run(&job, shape, &digest));
  leave_context(&job);
  return digest;
}

void check_result(hosted_job *job, uint64_t expected) {
  uint64_t digest = 0;
  CHECK_OK(job, job_digest(job, &digest));
  CHECK(digest == expected);
}

void check_run(hosted_job *job, const job_shape *shape, uint64_t expected) {
  uint64_t digest = 0;
  CHECK_OK(job, job_run(job, shape, &digest));
  CHECK(digest == expected);
}

typedef struct runner {
  pthread_t thread;
  pthread_barrier_t *start;
  unsigned index;
  void (*body)(unsigned index, void *shared);
  void *shared;
} runner;

static void *run_body(void *argument) {
  const runner *self = argument;
  (void)pthread_barrier_wait(self->start);
  self->body(self->index, self->shared);
  return NULL;
}

void on_threads(unsigned count, void (*body)(unsigned index, void *shared), void *shared) {
  runner runners[MOST_THREADS];
  pthread_barrier_t start;
  CHECK(count <= MOST_THREADS && pthread_barrier_init(&start, NULL, count) == 0);
  for (unsigned i = 0; i < count; i++) {
    runners[i] = (runner){.start = &start, .index = i, .body = body, .shared = shared};
    CHECK(pthread_create(&runners[i].thread, NULL, run_body, &runners[i]) == 0);
  }
  for (unsigned i = 0; i < count; i++) CHECK(pthread_join(runners[i].thread, NULL) == 0);
  (void)pthread_barrier_destroy(&start);
}

void check_in_child(const char *name) {
  const int output = memfd_create("output", 0);
  const pid_t child = fork();
  if (!child) {
    char *const arguments[] = {"hosting", "--backend", (char *)host.backend_name, "--child", (char *)name, NULL};
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) execv("/proc/self/exe", arguments);
    _exit(EXIT_FAILURE);
  }
  int status = -1;
  char printed[4096] = "";
  CHECK(waitpid(child, &status, 0) == child && pread(output, printed, sizeof printed - 1, 0) >= 0);
  check_status(status || printed[0], 0, printed, name, __FILE__, __LINE__);
  (void)close(output);
}
