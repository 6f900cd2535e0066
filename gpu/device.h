// One GPU as the backend holds it, and what a step needs to load and launch its kernels.
#ifndef ZKPOLY_GPU_DEVICE_H
#define ZKPOLY_GPU_DEVICE_H

#include <pthread.h>
#include <sys/types.h>

#include "backend/backend.h"
#include "gpu/driver.h"
#include "gpu/kernels/list.h"
#include "support/table_cache.h"

typedef CUfunction gpu_kernel;

typedef struct gpu_device {
  backend base;
  driver cuda;
  CUdevice handle;
  int ordinal;
  CUcontext context; // the primary one
  pid_t process;     // that opened it

  unsigned compute_capability; // 90 for 9.0
  unsigned architecture;       // the same, for the compiler: tests lower the other to get an older card's plans
  unsigned multiprocessors;
  unsigned shared_bytes_per_block; // every kernel may ask for this much
  unsigned shared_bytes_per_multiprocessor;
  unsigned l2_bytes;
  unsigned largest_pitch;

  CUstream service_stream; // for tables and clearing; non-blocking, so it never meets the host's work
  CUmemoryPool pool;
  pthread_mutex_t trimming; // keeps a workspace from returning to the pool between its clearing and its release
  struct retired_memory *_Atomic retired;
  _Atomic uint64_t retired_bytes;
  table_cache *tables; // its owner is this device, and its tables are device memory

  pthread_mutex_t loading; // guards the rest
  CUmodule modules[WIDTH_COUNT][FAMILY_COUNT];
  gpu_kernel kernels[WIDTH_COUNT][KERNEL_COUNT];
  struct compiled_kernel *compiled;
} gpu_device;

// Each kind of prepared job starts with this.
typedef struct gpu_step gpu_step;
struct gpu_step {
  step base;
  zkpoly_status (*run)(gpu_device *device, const gpu_step *self, const job_data *data, void *stream,
                       zkpoly_error *error);
  // Also frees `self`.
  void (*discard)(gpu_device *device, gpu_step *self);
};

static inline gpu_device *gpu_of(backend *self) { return (gpu_device *)self; }

// Calls a member of the driver's table, and gives a status.
#define GPU_CALL(device, action, error, member, ...) \
  driver_check(&(device)->cuda, (device)->cuda.member(__VA_ARGS__), action, error)

// True in a child after fork, where the driver must not be called.
bool gpu_inherited(const gpu_device *device);

// Takes seconds if the kernel must be compiled.
zkpoly_status gpu_kernel_load(gpu_device *device, const field *f, gpu_kernel_name name, gpu_kernel *kernel,
                              zkpoly_error *error);
void gpu_kernels_unload(gpu_device *device);

// An early launch may overlap the one before: see kernels/early_launch.cuh.
typedef enum gpu_launch_order { GPU_LAUNCH_AFTER, GPU_LAUNCH_EARLY } gpu_launch_order;

// `arguments` is the kernel's one struct, and is read before the call returns.
zkpoly_status gpu_launch_as(gpu_device *device, gpu_kernel kernel, gpu_launch_order order, uint64_t blocks,
                            unsigned threads, unsigned shared_bytes, const void *arguments, void *stream,
                            zkpoly_error *error);
static inline zkpoly_status gpu_launch(gpu_device *device, gpu_kernel kernel, uint64_t blocks, unsigned threads,
                                       unsigned shared_bytes, const void *arguments, void *stream,
                                       zkpoly_error *error) {
  return gpu_launch_as(device, kernel, GPU_LAUNCH_AFTER, blocks, threads, shared_bytes, arguments, stream, error);
}

// For a table that a kernel fills: launch on the service stream, then call gpu_finish_service.
zkpoly_status gpu_allocate_table(gpu_device *device, uint64_t bytes, void **table, zkpoly_error *error);
zkpoly_status gpu_finish_service(gpu_device *device, zkpoly_error *error);
// The table is complete on return.
zkpoly_status gpu_upload_table(gpu_device *device, const void *host, uint64_t bytes, void **table, zkpoly_error *error);
// Safe with work pending, and seldom waits. Null does nothing.
void gpu_free_table(gpu_device *device, void *table);

// Enqueues writing zeros.
zkpoly_status gpu_clear(gpu_device *device, void *memory, uint64_t bytes, void *stream, zkpoly_error *error);

#endif
