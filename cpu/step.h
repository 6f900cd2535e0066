// What every prepared job has, and how its work is spread over threads.
#ifndef ZKPOLY_CPU_STEP_H
#define ZKPOLY_CPU_STEP_H

#include "backend/job.h"
#include "cpu/algebra.h"
#include "support/pool.h"
#include "support/table_cache.h"

typedef struct cpu_step cpu_step;

// Each kind's own step starts with a cpu_step.
typedef struct step_kind {
  size_t bytes;
  // Sets the step's sizes. False if there is no memory.
  bool (*plan)(cpu_step *self);
  // The workspace holds what the threads share.
  void (*run)(const cpu_step *self, const job_data *data, arena workspace);
} step_kind;

extern const step_kind transform_kind, pointwise_kind, dot_kind;

struct cpu_step {
  step base;
  const step_kind *kind;
  job work;
  algebra algebra;
  thread_pool *pool;
  unsigned workers;       // 1 if the job is too small to share, else the pool's threads
  size_t scratch_bytes;   // of each worker, at the start of the workspace
  void *tables, *records; // freed with the step
  table_cache *cache;
  void *shared_table; // null, or one of the cache's
};

static inline bool evaluates_values(const job *work) {
  return work->kind == JOB_EVALUATE && !element_equal(work->root, (element){{0}});
}

// Into how many tasks to cut work that takes as long as this many products of vectors.
uint64_t tasks_for(const cpu_step *self, double products);
// Sets the workspace sizes, given what the threads share when `out` is no input and when it is one.
void size_workspace(cpu_step *self, uint64_t tasks, size_t scratch_bytes, size_t shared_bytes, size_t in_place_bytes);

typedef void (*range_task)(const void *argument, uint64_t first, uint64_t end, arena scratch);
// Cuts the items into at most `tasks` ranges and runs them.
void run_ranges(const cpu_step *self, const job_data *data, uint64_t items, uint64_t tasks, range_task task,
                const void *argument);

#endif
