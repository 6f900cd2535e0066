// The run's settings, and the threads that its cases are spread over.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_SUITE_H
#define ZKPOLY_PLUGIN_CONFORMANCE_SUITE_H

#include "plugin/conformance/arrangement.h"

// The stand-in driver is too slow for what `quick` asks of other backends.
typedef enum effort { EFFORT_SAMPLE, EFFORT_STAND_IN, EFFORT_QUICK, EFFORT_FULL } effort;

#define EVERY_TASK UINT64_MAX

typedef struct suite_settings {
  const zkpoly_api *api;
  zkpoly_context *context; // null if the GPU is absent and that is allowed
  uint32_t backend;
  bool stand_in;
  effort effort;
  uint64_t seed;
  const char *field; // a wildcard pattern
  uint64_t only_task;
  thread_pool *pool;
} suite_settings;

extern suite_settings suite;

#define BY_EFFORT(sample, stand_in, quick, full) (((const uint64_t[]){sample, stand_in, quick, full})[suite.effort])

enum { WORKSPACE = OPERAND_COUNT, BUFFER_COUNT };

// What one thread keeps from case to case, since allocating stalls a whole GPU.
typedef struct workbench {
  zkpoly_context *context;
  zkpoly_stream *stream;
  zkpoly_buffer arenas[BUFFER_COUNT][3]; // by space
  zkpoly_buffer images[BUFFER_COUNT], received;
} workbench;

typedef struct task {
  uint64_t index;
  dice dice;
  workbench *bench;
} task;

typedef void (*task_body)(task *t);

// Each fails the current test, once all its tasks have run, if any reported a failure.
void run_tasks(uint64_t count, task_body body);
void run_tasks_in(zkpoly_context_desc desc, uint64_t count, task_body body);

// Skips the current test if there is no backend.
void require_backend(void);
bool field_is_selected(const specimen *s);
void count_case(void);
// `p` and `a` may be null.
void report_failure(const task *t, const problem *p, const arrangement *a, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// Between these, a test's cases are counted and its failures are reported under its name, which is its state.
int begin_test(void **state);
int end_test(void **state);

#endif
