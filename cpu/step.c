#include "cpu/step.h"

#include <stdlib.h>

// A task must repay handing it over. Several for each thread even out threads that start late or run slowly.
enum { LEAST_TASK_PICOSECONDS = 8000000, TASKS_PER_THREAD = 8 };

bool allocate_tables(cpu_step *self, arena *tables) {
  self->tables = aligned_alloc(CACHE_LINE, tables->next);
  *tables = arena_at(self->tables);
  return self->tables;
}

uint64_t tasks_for(const cpu_step *self, double products) {
  uint64_t threads = larger(pool_threads(self->pool), 1), most = threads == 1 ? 1 : threads * TASKS_PER_THREAD;
  double worthwhile = products * self->algebra.kernels->product_picoseconds / LEAST_TASK_PICOSECONDS;
  if (worthwhile >= (double)most) return most;
  uint64_t tasks = larger((uint64_t)worthwhile, 1);
  return tasks > threads ? tasks - tasks % threads : tasks;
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
