#include "plugin/conformance/suite.h"

#include <cmocka.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { FAILURES_PRINTED = 6 };

suite_settings suite;

static struct {
  const char *name;
  struct timespec started;
  atomic_ulong cases, failures;
} current;

typedef struct task_list {
  task_body body;
  workbench *benches;
} task_list;

void require_backend(void) {
  if (!suite.context) skip();
}

bool field_is_selected(const specimen *s) { return fnmatch(suite.field, s->label, 0) == 0; }

void count_case(void) { current.cases++; }

void report_failure(const task *t, const problem *p, const arrangement *a, const char *format, ...) {
  if (current.failures++ >= FAILURES_PRINTED) return;
  flockfile(stderr);
  (void)fprintf(stderr, "FAILED (--filter %s --task %" PRIu64 "): ", current.name, t->index);
  va_list arguments;
  va_start(arguments, format);
  (void)vfprintf(stderr, format, arguments);
  va_end(arguments);
  (void)fputc('\n', stderr);
  if (p) print_case(stderr, p, a);
  funlockfile(stderr);
}

static void run_one(void *argument, uint64_t index, unsigned worker) {
  const task_list *list = argument;
  if (suite.only_task != EVERY_TASK && index != suite.only_task) return;
  uint64_t seed = suite.seed;
  for (const char *letter = current.name; *letter; letter++) seed = 31 * seed + (uint8_t)*letter;
  task t = {index, dice_for(seed, index), &list->benches[worker]};
  zkpoly_error error;
  if (!t.bench->stream && suite.api->stream_create(t.bench->context, &t.bench->stream, &error) != ZKPOLY_OK) {
    report_failure(&t, NULL, NULL, "stream_create: %s", error.message);
    return;
  }
  list->body(&t);
}

static void clear_bench(workbench *bench) {
  for (unsigned role = 0; role < BUFFER_COUNT; role++) {
    for (unsigned space = 0; space < 3; space++) suite.api->memory_free(bench->context, &bench->arenas[role][space]);
    free(bench->images[role].data);
  }
  free(bench->received.data);
  suite.api->stream_destroy(bench->stream);
}

static void spread_tasks(zkpoly_context *context, uint64_t count, task_body body) {
  unsigned threads = pool_threads(suite.pool);
  task_list list = {body, reference_allocate(threads, sizeof(workbench))};
  for (unsigned worker = 0; worker < threads; worker++) list.benches[worker].context = context;
  pool_run(suite.pool, count, run_one, &list);
  for (unsigned worker = 0; worker < threads; worker++) clear_bench(&list.benches[worker]);
  free(list.benches);
}

static void conclude(void) {
  if (current.failures)
    fail_msg("%lu failures in %lu cases", (unsigned long)current.failures, (unsigned long)current.cases);
}

void run_tasks(uint64_t count, task_body body) {
  require_backend();
  spread_tasks(suite.context, count, body);
  conclude();
  if (!current.cases) skip();
}

void run_tasks_in(zkpoly_context_desc desc, uint64_t count, task_body body) {
  require_backend();
  zkpoly_context *context = NULL;
  zkpoly_error error;
  desc.size = sizeof desc;
  if (suite.api->context_create(&desc, &context, &error) != ZKPOLY_OK) fail_msg("context_create: %s", error.message);
  spread_tasks(context, count, body);
  suite.api->context_destroy(context);
  conclude();
  if (!current.cases) skip();
}

int begin_test(void **state) {
  current.name = *state;
  current.cases = current.failures = 0;
  return clock_gettime(CLOCK_MONOTONIC, &current.started);
}

int end_test(void **state) {
  (void)state;
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  double seconds =
      (double)(now.tv_sec - current.started.tv_sec) + 1e-9 * (double)(now.tv_nsec - current.started.tv_nsec);
  if (current.cases) print_message("             %lu cases in %.1f s\n", (unsigned long)current.cases, seconds);
  return 0;
}
