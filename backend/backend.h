// The table of functions behind which the CPU and the GPU sit. Any thread may call.
#ifndef ZKPOLY_BACKEND_BACKEND_H
#define ZKPOLY_BACKEND_BACKEND_H

#include "backend/job.h"

typedef struct backend backend;

// `lines` runs of `bytes` each. The driver works out each side's memory space.
typedef struct copy_region {
  void *to;
  const void *from;
  uint64_t bytes, lines, to_pitch, from_pitch;
} copy_region;

// Streams and events are the backend's own handles; a GPU stream is a CUstream, and null is the legacy stream. On the
// CPU every call is done when it returns, and an event is a reading of the clock.
typedef struct backend_functions {
  void (*close)(backend *self);

  // Every call below comes between these two, on one thread. They nest. With `relaxed` the calls between may allocate
  // and wait while some stream is being captured; give `leave` the token that `enter` wrote.
  zkpoly_status (*enter)(backend *self, bool relaxed, int *token, zkpoly_error *error);
  void (*leave)(backend *self, int token);

  zkpoly_status (*trim)(backend *self, zkpoly_error *error);
  uint64_t (*table_bytes)(backend *self);
  zkpoly_status (*free_bytes)(backend *self, uint64_t *bytes, zkpoly_error *error);

  zkpoly_status (*allocate)(backend *self, uint32_t space, uint64_t bytes, void **memory, zkpoly_error *error);
  // Waits for pending work.
  void (*release)(backend *self, uint32_t space, void *memory);
  // Device memory in stream order.
  zkpoly_status (*borrow)(backend *self, uint64_t bytes, void *stream, void **memory, zkpoly_error *error);
  void (*give_back)(backend *self, void *memory, void *stream);
  // Fails, naming the buffer, if it is not in the space that it claims or runs past its allocation.
  zkpoly_status (*check_buffer)(backend *self, const char *name, const zkpoly_buffer *buffer, zkpoly_error *error);
  // These two only enqueue.
  zkpoly_status (*copy)(backend *self, const copy_region *region, void *stream, zkpoly_error *error);
  zkpoly_status (*clear)(backend *self, void *memory, uint64_t bytes, void *stream, zkpoly_error *error);

  zkpoly_status (*stream_create)(backend *self, void **stream, zkpoly_error *error);
  // Fails for a caller's stream that belongs to another CUDA context.
  zkpoly_status (*stream_check)(backend *self, void *stream, zkpoly_error *error);
  zkpoly_status (*stream_synchronize)(backend *self, void *stream, zkpoly_error *error);
  zkpoly_status (*stream_wait)(backend *self, void *stream, void *event, zkpoly_error *error);
  void (*stream_destroy)(backend *self, void *stream);

  zkpoly_status (*event_create)(backend *self, void **event, zkpoly_error *error);
  zkpoly_status (*event_record)(backend *self, void *event, void *stream, zkpoly_error *error);
  zkpoly_status (*event_synchronize)(backend *self, void *event, zkpoly_error *error);
  zkpoly_status (*event_elapsed)(backend *self, void *start, void *stop, double *milliseconds, zkpoly_error *error);
  void (*event_destroy)(backend *self, void *event);

  // Loads the kernels and builds the tables, so that `run` only enqueues.
  zkpoly_status (*prepare)(backend *self, const job *work, step **prepared, zkpoly_error *error);
  zkpoly_status (*run)(backend *self, const step *prepared, const job_data *data, void *stream, zkpoly_error *error);
  // Safe with runs pending.
  void (*discard)(backend *self, step *prepared);
} backend_functions;

// Each backend's own state starts with this.
struct backend {
  const backend_functions *call;
  char description[128];
};

#endif
