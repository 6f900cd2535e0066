// The stand-in's entry points, controls, devices and contexts.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/stand_in/state.h"

enum { MOST_DEVICES = 4, DEEPEST_STACK = 16 };

stand_in_settings settings;
stand_in_counts counts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t initialised_in;
static CUresult lasting_failure;
static struct CUctx_st primary[MOST_DEVICES];

static _Thread_local CUcontext context_stack[DEEPEST_STACK];
static _Thread_local unsigned depth;
static _Thread_local CUstreamCaptureMode capture_mode;

static uint64_t setting(const char *variable, uint64_t otherwise) {
  const char *text = getenv(variable);
  return text ? strtoull(text, NULL, 0) : otherwise;
}

__attribute__((constructor)) void stand_in_reset(void) {
  settings = (stand_in_settings){
      .devices = setting("ZKPOLY_STAND_IN_DEVICES", 1),
      .compute_capability = setting("ZKPOLY_STAND_IN_COMPUTE_CAPABILITY", 90),
      .multiprocessors = setting("ZKPOLY_STAND_IN_MULTIPROCESSORS", 3),
      .shared_kb = setting("ZKPOLY_STAND_IN_SHARED_KB", 227),
      .l2_kb = setting("ZKPOLY_STAND_IN_L2_KB", 256),
      .memory_mb = setting("ZKPOLY_STAND_IN_MEMORY_MB", 24576),
      .driver_version = setting("ZKPOLY_STAND_IN_DRIVER_VERSION", CUDA_VERSION),
      .fail_call = setting("ZKPOLY_STAND_IN_FAIL_CALL", 0),
      .fail_result = setting("ZKPOLY_STAND_IN_FAIL_RESULT", CUDA_ERROR_OUT_OF_MEMORY),
      .seed = setting("ZKPOLY_STAND_IN_SEED", 1),
      .is_capturing = setting("ZKPOLY_STAND_IN_IS_CAPTURING", 0),
  };
  lasting_failure = CUDA_SUCCESS;
}

stand_in_settings *stand_in_configure(void) { return &settings; }
unsigned stand_in_context_depth(void) { return depth; }
bool stand_in_is_relaxed(void) { return capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED; }

stand_in_counts stand_in_count(void) {
  pthread_mutex_lock(&lock);
  stand_in_counts now = counts;
  pthread_mutex_unlock(&lock);
  return now;
}

CUcontext current_context(void) { return depth ? context_stack[depth - 1] : NULL; }
void lose_device(CUresult cause) { lasting_failure = cause; }

CUresult begin_call(unsigned traits) {
  pthread_mutex_lock(&lock);
  if (traits & UNSAFE) {
    counts.unsafe_calls++;
    counts.unrelaxed_calls += !stand_in_is_relaxed();
  }
  if (traits & MAY_FAIL && ++counts.calls == settings.fail_call) {
    CUresult result = (CUresult)settings.fail_result;
    if (result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED) lose_device(result);
    return result;
  }
  if (!(traits & IN_CONTEXT)) return CUDA_SUCCESS;
  return current_context() ? lasting_failure : CUDA_ERROR_INVALID_CONTEXT;
}

void end_call(const CUresult *unused) {
  (void)unused;
  pthread_mutex_unlock(&lock);
}

void *create_object(size_t bytes) {
  void *object = calloc(1, bytes);
  counts.live_objects += object != NULL;
  return object;
}

CUresult destroy_object(void *object) {
  if (!object) return CUDA_ERROR_INVALID_HANDLE;
  counts.live_objects--;
  free(object);
  return lasting_failure;
}

// Only a host asks this.
static CUresult get_current(CUcontext *context) {
  *context = current_context();
  return CUDA_SUCCESS;
}

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): cuda.h declares these two.
STAND_IN_EXPORT CUresult cuDriverGetVersion(int *driverVersion) {
  *driverVersion = (int)settings.driver_version;
  return settings.driver_version ? CUDA_SUCCESS : CUDA_ERROR_STUB_LIBRARY;
}

STAND_IN_EXPORT CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                                             CUdriverProcAddressQueryResult *symbolStatus) {
  static const struct {
    const char *symbol;
    int version;
    void *address;
  } calls[] = {
#define CALL_ROW(member, symbol, version) {#symbol, version, (void *)stand_in_##member},
      DRIVER_CALLS(CALL_ROW)
          CALL_ROW(parameter_info, cuFuncGetParamInfo, 12040){"cuCtxGetCurrent", 4000, (void *)get_current}};
  if (flags != CU_GET_PROC_ADDRESS_LEGACY_STREAM || symbolStatus) return CUDA_ERROR_NOT_SUPPORTED;
  *pfn = NULL;
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    if (calls[i].version == cudaVersion && !strcmp(calls[i].symbol, symbol)) *pfn = calls[i].address;
  }
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)

CUresult stand_in_error_name(CUresult result, const char **name) {
  *name = result == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult stand_in_init(unsigned flags) {
  BEGIN(MAY_FAIL);
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  if (initialised_in && initialised_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
  initialised_in = getpid();
  return settings.devices ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

static int device_count(void) { return settings.devices < MOST_DEVICES ? (int)settings.devices : MOST_DEVICES; }
static CUresult check_device(int device) {
  return device >= 0 && device < device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult stand_in_device_count(int *count) {
  BEGIN(MAY_FAIL);
  *count = device_count();
  return CUDA_SUCCESS;
}

CUresult stand_in_device_get(CUdevice *device, int ordinal) {
  BEGIN(MAY_FAIL);
  *device = ordinal;
  return check_device(ordinal);
}

CUresult stand_in_device_name(char *name, int length, CUdevice device) {
  BEGIN(MAY_FAIL);
  (void)snprintf(name, (size_t)length, "Stand-in GPU %d", device);
  return check_device(device);
}

CUresult stand_in_device_memory(size_t *bytes, CUdevice device) {
  BEGIN(MAY_FAIL);
  *bytes = settings.memory_mb << 20;
  return check_device(device);
}

static uint64_t attribute_value(CUdevice_attribute name) {
  switch (name) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return settings.compute_capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return settings.compute_capability % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return settings.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return settings.shared_kb << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: // from 8.0 on, a block costs 1 KB more
      return (settings.shared_kb + (settings.shared_kb > 64)) << 10;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return settings.l2_kb << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
      return INT32_MAX;
    default:
      return UINT64_MAX;
  }
}

CUresult stand_in_device_attribute(int *value, CUdevice_attribute name, CUdevice device) {
  BEGIN(MAY_FAIL);
  if (attribute_value(name) > INT32_MAX) return CUDA_ERROR_INVALID_VALUE;
  *value = (int)attribute_value(name);
  return check_device(device);
}

CUresult stand_in_context_retain(CUcontext *context, CUdevice device) {
  BEGIN(MAY_FAIL);
  if (check_device(device) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_DEVICE;
  *context = &primary[device];
  primary[device].ordinal = device;
  primary[device].holds++;
  counts.live_objects++;
  return CUDA_SUCCESS;
}

CUresult stand_in_context_release(CUdevice device) {
  BEGIN(0);
  if (check_device(device) != CUDA_SUCCESS || !primary[device].holds) return CUDA_ERROR_INVALID_CONTEXT;
  primary[device].holds--;
  counts.live_objects--;
  return CUDA_SUCCESS;
}

CUresult stand_in_context_push(CUcontext context) {
  BEGIN(MAY_FAIL);
  if (!context || !context->holds || depth == DEEPEST_STACK) return CUDA_ERROR_INVALID_CONTEXT;
  context_stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult stand_in_context_pop(CUcontext *context) {
  if (!depth) return CUDA_ERROR_INVALID_CONTEXT;
  *context = context_stack[--depth];
  return CUDA_SUCCESS;
}

CUresult stand_in_context_synchronize(void) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  counts.device_waits++;
  return settings.is_capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

CUresult stand_in_exchange_capture_mode(CUstreamCaptureMode *mode) {
  BEGIN(*mode == CU_STREAM_CAPTURE_MODE_RELAXED && !stand_in_is_relaxed() ? MAY_FAIL : 0);
  CUstreamCaptureMode previous = capture_mode;
  capture_mode = *mode;
  *mode = previous;
  return CUDA_SUCCESS;
}
