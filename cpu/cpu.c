// The CPU's table of functions. Every call is done when it returns, so streams order nothing.
#include "cpu/cpu.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cpu/kernels/levels.h"
#include "cpu/memory.h"
#include "cpu/step.h"
#include "support/failure.h"

#define UNUSED __attribute__((unused))

typedef struct cpu {
  backend base;
  thread_pool *pool;
  const simd_level *level;
  workspace_store workspaces;
  table_cache *tables;
} cpu;

static void close_cpu(backend *self) {
  workspace_trim(&((cpu *)self)->workspaces);
  table_cache_destroy(((cpu *)self)->tables);
  free(self);
}

static zkpoly_status enter(UNUSED backend *self, UNUSED bool relaxed, int *token, UNUSED zkpoly_error *error) {
  *token = 0;
  return ZKPOLY_OK;
}

static void leave(UNUSED backend *self, UNUSED int token) {}

static zkpoly_status trim(backend *self, UNUSED zkpoly_error *error) {
  workspace_trim(&((cpu *)self)->workspaces);
  table_cache_trim(((cpu *)self)->tables);
  return ZKPOLY_OK;
}

static uint64_t table_bytes(backend *self) { return table_cache_bytes(((cpu *)self)->tables); }

static void free_table(UNUSED void *pool, void *table) { free(table); }

static zkpoly_status free_bytes(UNUSED backend *self, uint64_t *bytes, UNUSED zkpoly_error *error) {
  *bytes = (uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  return ZKPOLY_OK;
}

static zkpoly_status allocate(UNUSED backend *self, UNUSED uint32_t space, uint64_t bytes, void **memory,
                              zkpoly_error *error) {
  return host_allocate(bytes, memory, error);
}

static void release(backend *self, UNUSED uint32_t space, void *memory) {
  host_wipe(((cpu *)self)->pool, memory, malloc_usable_size(memory));
  free(memory);
}

static zkpoly_status borrow(backend *self, uint64_t bytes, UNUSED void *stream, void **memory, zkpoly_error *error) {
  return workspace_borrow(&((cpu *)self)->workspaces, bytes, memory, error);
}

static void give_back(backend *self, void *memory, UNUSED void *stream) {
  workspace_give_back(&((cpu *)self)->workspaces, memory);
}

static zkpoly_status check_buffer(UNUSED backend *self, UNUSED const char *name, UNUSED const zkpoly_buffer *buffer,
                                  UNUSED zkpoly_error *error) {
  return ZKPOLY_OK;
}

static zkpoly_status copy(UNUSED backend *self, const copy_region *region, UNUSED void *stream,
                          UNUSED zkpoly_error *error) {
  for (uint64_t i = 0; i < region->lines; i++) {
    memmove((char *)region->to + i * region->to_pitch, (const char *)region->from + i * region->from_pitch,
            region->bytes);
  }
  return ZKPOLY_OK;
}

static zkpoly_status clear(UNUSED backend *self, void *memory, uint64_t bytes, UNUSED void *stream,
                           UNUSED zkpoly_error *error) {
  memset(memory, 0, bytes);
  return ZKPOLY_OK;
}

static zkpoly_status stream_create(backend *self, void **stream, UNUSED zkpoly_error *error) {
  *stream = self;
  return ZKPOLY_OK;
}

static zkpoly_status nothing_pending(UNUSED backend *self, UNUSED void *handle, UNUSED zkpoly_error *error) {
  return ZKPOLY_OK;
}

static zkpoly_status stream_wait(UNUSED backend *self, UNUSED void *stream, UNUSED void *event,
                                 UNUSED zkpoly_error *error) {
  return ZKPOLY_OK;
}

static void stream_destroy(UNUSED backend *self, UNUSED void *stream) {}

// An event is its time in nanoseconds, and 0 until it is recorded.
typedef _Atomic int64_t event_time;

static zkpoly_status event_create(UNUSED backend *self, void **event, zkpoly_error *error) {
  *event = calloc(1, sizeof(event_time));
  return *event ? ZKPOLY_OK : FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no host memory for an event");
}

static zkpoly_status event_record(UNUSED backend *self, void *event, UNUSED void *stream, UNUSED zkpoly_error *error) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  *(event_time *)event = now.tv_sec * 1000000000 + now.tv_nsec;
  return ZKPOLY_OK;
}

static zkpoly_status event_elapsed(UNUSED backend *self, void *start, void *stop, double *milliseconds,
                                   zkpoly_error *error) {
  int64_t first = *(event_time *)start, last = *(event_time *)stop;
  if (!first || !last) return FAIL(error, ZKPOLY_BAD_OPTION, "%s has never been recorded", first ? "stop" : "start");
  *milliseconds = (double)(last - first) / 1e6;
  return ZKPOLY_OK;
}

static void event_destroy(UNUSED backend *self, void *event) { free(event); }

static const step_kind *kind_of(job_kind kind) {
  if (kind == JOB_FORWARD || kind == JOB_INVERSE || kind == JOB_REORDER) return &transform_kind;
  return kind == JOB_DOT || kind == JOB_EVALUATE ? &dot_kind : &pointwise_kind;
}

static void discard(UNUSED backend *self, step *prepared) {
  cpu_step *own = (cpu_step *)prepared;
  if (!own) return;
  algebra_unbind(&own->algebra);
  table_release(own->cache, own->shared_table);
  free(own->tables);
  free(own->records);
  free(own);
}

static zkpoly_status prepare(backend *self, const job *work, step **prepared, zkpoly_error *error) {
  const cpu *owner = (const cpu *)self;
  const step_kind *kind = kind_of(work->kind);
  cpu_step *own = calloc(1, kind->bytes);
  if (own) {
    *own = (cpu_step){.kind = kind, .work = *work, .pool = owner->pool, .cache = owner->tables};
    const kernels *chosen = kernels_for(owner->level, work->field);
    if (algebra_bind(&own->algebra, work->field, chosen, work->out.degree > 1) && kind->plan(own)) {
      *prepared = &own->base;
      return ZKPOLY_OK;
    }
  }
  discard(self, (step *)own);
  return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no host memory for a plan's tables");
}

static zkpoly_status run(UNUSED backend *self, const step *prepared, const job_data *data, UNUSED void *stream,
                         UNUSED zkpoly_error *error) {
  const cpu_step *own = (const cpu_step *)prepared;
  arena shared = arena_at(data->workspace);
  arena_take(&shared, own->workers * own->scratch_bytes);
  own->kind->run(own, data, shared);
  return ZKPOLY_OK;
}

static const backend_functions functions = {
    .close = close_cpu,
    .enter = enter,
    .leave = leave,
    .trim = trim,
    .table_bytes = table_bytes,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .borrow = borrow,
    .give_back = give_back,
    .check_buffer = check_buffer,
    .copy = copy,
    .clear = clear,
    .stream_create = stream_create,
    .stream_check = nothing_pending,
    .stream_synchronize = nothing_pending,
    .stream_wait = stream_wait,
    .stream_destroy = stream_destroy,
    .event_create = event_create,
    .event_record = event_record,
    .event_synchronize = nothing_pending,
    .event_elapsed = event_elapsed,
    .event_destroy = event_destroy,
    .prepare = prepare,
    .run = run,
    .discard = discard,
};

static zkpoly_status choose_level(const simd_level **level, zkpoly_error *error) {
  const char *limit = secure_getenv("ZKPOLY_CPU_LEVEL");
  unsigned index = SIMD_LEVEL_COUNT - 1;
  while (limit && *limit && strcmp(limit, simd_levels[index].name) != 0) {
    if (!index--) {
      return FAIL(error, ZKPOLY_BAD_OPTION, "ZKPOLY_CPU_LEVEL is \"%.64s\"; it must be portable, avx2, avx512 or ifma",
                  limit);
    }
  }
  *level = &simd_levels[smaller(index, usable_simd_levels() - 1)];
  return ZKPOLY_OK;
}

zkpoly_status cpu_open(thread_pool *pool, backend **opened, zkpoly_error *error) {
  const simd_level *level = NULL;
  TRY(choose_level(&level, error));
  cpu *self = calloc(1, sizeof *self);
  if (!self) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no host memory for the CPU backend");
  zkpoly_status status = table_cache_create(pool, free_table, &self->tables, error);
  if (status != ZKPOLY_OK) {
    free(self);
    return status;
  }
  self->base.call = &functions;
  self->pool = pool;
  self->level = level;
  (void)snprintf(self->base.description, sizeof self->base.description, "%s", level->description);
  *opened = &self->base;
  return ZKPOLY_OK;
}
