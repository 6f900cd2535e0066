// The CUDA driver, loaded at run time so that the library also works on a machine that has none.
#ifndef ZKPOLY_GPU_DRIVER_H
#define ZKPOLY_GPU_DRIVER_H

#include <cudaTypedefs.h>

#include "plugin/zkpoly.h"

// CALL(member, symbol, version). The version fixes the signature, whatever the toolkit's and the driver's own are.
#define DRIVER_CALLS(CALL)                                              \
  CALL(error_name, cuGetErrorName, 6000)                                \
  CALL(init, cuInit, 2000)                                              \
  CALL(device_count, cuDeviceGetCount, 2000)                            \
  CALL(device_get, cuDeviceGet, 2000)                                   \
  CALL(device_name, cuDeviceGetName, 2000)                              \
  CALL(device_memory, cuDeviceTotalMem, 3020)                           \
  CALL(device_attribute, cuDeviceGetAttribute, 2000)                    \
  CALL(context_retain, cuDevicePrimaryCtxRetain, 7000)                  \
  CALL(context_release, cuDevicePrimaryCtxRelease, 11000)               \
  CALL(context_push, cuCtxPushCurrent, 4000)                            \
  CALL(context_pop, cuCtxPopCurrent, 4000)                              \
  CALL(context_synchronize, cuCtxSynchronize, 2000)                     \
  CALL(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010) \
  CALL(module_load, cuModuleLoadData, 2000)                             \
  CALL(module_unload, cuModuleUnload, 2000)                             \
  CALL(module_function, cuModuleGetFunction, 2000)                      \
  CALL(function_set, cuFuncSetAttribute, 9000)                          \
  CALL(launch, cuLaunchKernelEx, 11060)                                 \
  CALL(memory_info, cuMemGetInfo, 3020)                                 \
  CALL(allocate, cuMemAlloc, 3020)                                      \
  CALL(free, cuMemFree, 3020)                                           \
  CALL(allocate_pinned, cuMemHostAlloc, 2020)                           \
  CALL(free_pinned, cuMemFreeHost, 2000)                                \
  CALL(pointer_attributes, cuPointerGetAttributes, 7000)                \
  CALL(pool_create, cuMemPoolCreate, 11020)                             \
  CALL(pool_destroy, cuMemPoolDestroy, 11020)                           \
  CALL(pool_set, cuMemPoolSetAttribute, 11020)                          \
  CALL(pool_get, cuMemPoolGetAttribute, 11020)                          \
  CALL(pool_trim, cuMemPoolTrimTo, 11020)                               \
  CALL(pool_allocate, cuMemAllocFromPoolAsync, 11020)                   \
  CALL(pool_free, cuMemFreeAsync, 11020)                                \
  CALL(copy, cuMemcpyAsync, 4000)                                       \
  CALL(copy_lines, cuMemcpy2DAsync, 3020)                               \
  CALL(fill, cuMemsetD8Async, 3020)                                     \
  CALL(stream_create, cuStreamCreate, 2000)                             \
  CALL(stream_destroy, cuStreamDestroy, 4000)                           \
  CALL(stream_context, cuStreamGetCtx, 9020)                            \
  CALL(stream_synchronize, cuStreamSynchronize, 2000)                   \
  CALL(stream_wait, cuStreamWaitEvent, 3020)                            \
  CALL(event_create, cuEventCreate, 2000)                               \
  CALL(event_destroy, cuEventDestroy, 4000)                             \
  CALL(event_record, cuEventRecord, 2000)                               \
  CALL(event_synchronize, cuEventSynchronize, 2000)                     \
  CALL(event_elapsed, cuEventElapsedTime, 2000)

typedef struct driver {
  int version; // 13000 for CUDA 13.0
#define DRIVER_MEMBER(member, symbol, version) PFN_##symbol##_v##version member;
  DRIVER_CALLS(DRIVER_MEMBER)
#undef DRIVER_MEMBER
} driver;

// Loads and initialises the driver. It is never unloaded, since the host may be using it too.
zkpoly_status driver_load(driver *cuda, zkpoly_error *error);

// The status for a result other than success. `action` completes "CUDA could not ...".
zkpoly_status driver_failure(const driver *cuda, CUresult result, const char *action, zkpoly_error *error);

static inline zkpoly_status driver_check(const driver *cuda, CUresult result, const char *action, zkpoly_error *error) {
  if (result == CUDA_SUCCESS) return ZKPOLY_OK;
  zkpoly_status status = driver_failure(cuda, result, action, error);
  if (status == ZKPOLY_OK) __builtin_unreachable();
  return status;
}

// With unified addressing, a device address and a pointer are the same number.
static inline CUdeviceptr device_address(const void *pointer) { return (CUdeviceptr)(uintptr_t)pointer; }
static inline void *device_pointer(CUdeviceptr address) { return (void *)(uintptr_t)address; }

#endif
