// What stands behind the ABI's opaque handles.
#ifndef ZKPOLY_PLUGIN_OBJECTS_H
#define ZKPOLY_PLUGIN_OBJECTS_H

#include <stdatomic.h>

#include "backend/backend.h"
#include "plugin/plan_cache.h"
#include "plugin/program.h"
#include "plugin/readers.h"
#include "plugin/staging.h"
#include "plugin/tuning.h"

struct zkpoly_context {
  backend *main; // `gpu` if there is one, else `cpu`
  backend *cpu;  // null when CUDA was asked for
  backend *gpu;
  thread_pool *pool;
  staging *staging; // with `gpu`
  readers readers;  // for verification
  tuning tune;      // of `main`
  plan_cache plans;
  int32_t device;
  // With `gpu`: this context, then one for each further device, which only runs shares of host data and borrows `pool`.
  zkpoly_context *devices[ZKPOLY_MAX_DEVICES];
  unsigned device_count;
  thread_pool *feeders;   // a thread for each device, if there are several
  uint64_t memory_budget; // 0 for none
  bool verifies;
  zkpoly_error reason; // why AUTO took the CPU
  atomic_uint_fast64_t cpu_executions, cuda_executions;
};

struct zkpoly_field {
  field field;
};

struct zkpoly_stream {
  zkpoly_context *context;
  void *handle;
  bool owned;
};

struct zkpoly_event {
  zkpoly_context *context;
  void *handle;
  atomic_bool recorded;
};

struct zkpoly_plan {
  zkpoly_context *context;
  atomic_uint_fast64_t references;
  plan_key key;
  plan_shape shape;
  program program;                // for data in the main backend's memory
  _Atomic(program *) cpu_program; // under AUTO with a GPU, once a small job on host data has needed it
  field field;
  zkpoly_pair pairs[];
};

// Evaluates `work` between the backend's enter and leave, and sets `status`. The calling function has an `error`.
#define INSIDE(owner, relaxed, status, work)                               \
  do {                                                                     \
    int inside_token = 0;                                                  \
    (status) = (owner)->call->enter(owner, relaxed, &inside_token, error); \
    if ((status) == ZKPOLY_OK) {                                           \
      (status) = (work);                                                   \
      (owner)->call->leave(owner, inside_token);                           \
    }                                                                      \
  } while (0)

// The same for work that destroys. It is done even if the backend cannot be entered, so that host memory is freed.
#define DESTROY_INSIDE(owner, work)                                                    \
  do {                                                                                 \
    int inside_token = 0;                                                              \
    bool inside = (owner)->call->enter(owner, true, &inside_token, NULL) == ZKPOLY_OK; \
    work;                                                                              \
    if (inside) (owner)->call->leave(owner, inside_token);                             \
  } while (0)

// The plan's program for the CPU of a context that also has a GPU. The first call makes it.
zkpoly_status plan_cpu_program(const zkpoly_plan *plan, const program **compiled, zkpoly_error *error);

// The backend's handle for a stream that may be null.
zkpoly_status stream_handle(const zkpoly_context *context, const zkpoly_stream *stream, void **handle,
                            zkpoly_error *error);

#endif
