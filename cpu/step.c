#include "cpu/step.h"

// Shared work must repay moving its data between caches, which a few threads barely do, so it goes to many or to none.
// Several long tasks for each thread even out threads that start late or run slowly.
enum {
  LEAST_SHARED_NANOSECONDS = 6000,
  LEAST_TASK_NANOSECONDS = 750,
  LONG_TASK_NANOSECONDS = 20000,
  TASKS_PER_THREAD = 8
};

uint64_t tasks_for(const cpu_step *self, double products) {
  uint64_t threads = pool_threads(self->pool);
  double nanoseconds = products * self->algebra.kernels->product_picoseconds / 1000;
  if (threads <= 1 || nanoseconds < LEAST_SHARED_NANOSECONDS) return 1;
  double each = nanoseconds / LONG_TASK_NANOSECONDS / (double)threads;
  if (each >= 1) return threads * (each < TASKS_PER_THREAD ? (uint64_t)each : TASKS_PER_THREAD);
  return smaller(1ULL << floor_log2((uint64_t)(nanoseconds / LEAST_TASK_NANOSECONDS)), threads);
}

void size_workspace(cpu_step *self, uint64_t tasks, size_t scratch_bytes, size_t shared_bytes, size_t in_place_bytes) {
  self->workers = tasks > 1 ? pool_threads(self->pool) : 1;
  self->scratch_bytes = scratch_bytes;
  size_t fixed = CACHE_LINE + self->workers * scratch_bytes;
  self->base = (step){fixed + shared_bytes, fixed + in_place_bytes};
}

typedef struct ranges {
  uint64_t each, longer; // the first `longer` ranges have one item more
  arena scratch;
  size_t scratch_bytes;
  range_task task;
  const void *argument;
} ranges;

static void run_range(void *argument, uint64_t index, unsigned worker) {
  const ranges *all = argument;
  uint64_t first = index * all->each + smaller(index, all->longer);
  arena scratch = {all->scratch.next + worker * all->scratch_bytes};
  all->task(all->argument, first, first + all->each + (index < all->longer), scratch);
}

void run_ranges(const cpu_step *self, const job_data *data, uint64_t items, uint64_t tasks, range_task task,
                const void *argument) {
  tasks = smaller(tasks, items);
  if (tasks <= 1 || self->workers == 1) {
    task(argument, 0, items, arena_at(data->workspace));
    return;
  }
  ranges all = {items / tasks, items % tasks, arena_at(data->workspace), self->scratch_bytes, task, argument};
  pool_run(self->pool, tasks, run_range, &all);
}
