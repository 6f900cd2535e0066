// A program that has its own use for CUDA, and loads the plugin into it.
#ifndef ZKPOLY_PLUGIN_HOSTING_HOST_H
#define ZKPOLY_PLUGIN_HOSTING_HOST_H

#include <cudaTypedefs.h>

#include "plugin/hosting/job.h"

// CALL(member, symbol, version). Those that the stand-in driver lacks are null there.
#define HOST_CALLS(CALL)                           \
  CALL(init, cuInit, 2000)                         \
  CALL(retain, cuDevicePrimaryCtxRetain, 7000)     \
  CALL(release, cuDevicePrimaryCtxRelease, 11000)  \
  CALL(context_create, cuCtxCreate, 11040)         \
  CALL(context_destroy, cuCtxDestroy, 4000)        \
  CALL(push, cuCtxPushCurrent, 4000)               \
  CALL(pop, cuCtxPopCurrent, 4000)                 \
  CALL(current, cuCtxGetCurrent, 4000)             \
  CALL(memory_info, cuMemGetInfo, 3020)            \
  CALL(allocate, cuMemAlloc, 3020)                 \
  CALL(free, cuMemFree, 3020)                      \
  CALL(stream_create, cuStreamCreate, 2000)        \
  CALL(stream_destroy, cuStreamDestroy, 4000)      \
  CALL(call_back, cuLaunchHostFunc, 10000)         \
  CALL(begin_capture, cuStreamBeginCapture, 10010) \
  CALL(end_capture, cuStreamEndCapture, 10000)     \
  CALL(graph_destroy, cuGraphDestroy, 10000)       \
  CALL(module_load, cuModuleLoadData, 2000)        \
  CALL(module_function, cuModuleGetFunction, 2000) \
  CALL(launch, cuLaunchKernel, 4000)

typedef struct host_program {
  const zkpoly_api *api;
  const char *library;
  const char *backend_name;
  uint32_t backend;
  bool real_gpu;
  uint64_t cycles;   // of the soak
  CUcontext primary; // retained throughout, and current only where a test makes it so
#define HOST_MEMBER(member, symbol, version) PFN_##symbol##_v##version member;
  HOST_CALLS(HOST_MEMBER)
#undef HOST_MEMBER
} host_program;

extern host_program host;

// Any thread may check. The first failure ends the process, since it leaves other threads and the device in any state.
#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
#define CHECK_CUDA(call) check_status((int)(call), CUDA_SUCCESS, "", #call, __FILE__, __LINE__)
#define CHECK_JOB(job, call, expected) check_status(call, expected, (job)->error.message, #call, __FILE__, __LINE__)
#define CHECK_OK(job, call) CHECK_JOB(job, call, ZKPOLY_OK)
void check_that(bool condition, const char *text, const char *file, int line);
void check_status(int status, int expected, const char *message, const char *text, const char *file, int line);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// A job that is yet to be opened, with a new stream in this context, or in a new one if that is null.
hosted_job job_in(zkpoly_context *context);
// Destroys the job's stream and context.
void leave_context(hosted_job *job);
// From the CPU backend, verified.
uint64_t expected_digest(const job_shape *shape);
void check_result(hosted_job *job, uint64_t expected);
void check_run(hosted_job *job, const job_shape *shape, uint64_t expected);

// Runs body(0, shared) to body(count - 1, shared) at once, each on a new thread.
void on_threads(unsigned count, void (*body)(unsigned index, void *shared), void *shared);
// Runs this program again for one of HOSTING_CHILDREN, which must succeed and print nothing.
void check_in_child(const char *name);

// Tests named alone_* measure or fill the whole device, so nothing else may use it meanwhile.
#define HOSTING_TESTS(X)                            \
  X(one_plan_serves_many_streams_and_threads)       \
  X(contexts_with_different_roots_are_apart)        \
  X(threads_race_to_fill_a_cold_context)            \
  X(the_current_context_is_left_as_it_was)          \
  X(objects_may_be_destroyed_with_work_pending)     \
  X(a_stream_capture_of_the_hosts_survives)         \
  X(freeing_during_a_capture_harms_no_result)       \
  X(the_library_may_be_loaded_again_and_again)      \
  X(two_copies_work_in_one_process)                 \
  X(a_forked_child_computes_or_is_refused)          \
  X(a_fork_during_another_threads_call_never_hangs) \
  X(the_process_may_exit_with_work_in_flight)       \
  X(a_hidden_device_is_reported)                    \
  X(a_lost_device_is_reported)                      \
  X(alone_a_full_card_works_once_there_is_room)     \
  X(alone_cycles_give_one_digest_and_flat_memory)

#define HOSTING_CHILDREN(X) X(exit_with_work_in_flight) X(hide_the_device) X(lose_the_device)

#define DECLARE_TEST(name) void name(void **state);
HOSTING_TESTS(DECLARE_TEST)
#define DECLARE_CHILD(name) void name(void);
HOSTING_CHILDREN(DECLARE_CHILD)

// Loads the driver into `host`, unless the backend is the CPU.
void start_cuda(void);

#endif
