// Finds devices, opens one as a backend, and hands each job to its planner.
#include "gpu/gpu.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/device.h"
#include "gpu/matrix.h"
#include "gpu/memory.h"
#include "gpu/pointwise.h"
#include "gpu/streams.h"
#include "gpu/transform.h"
#include "support/failure.h"

// The token of an `enter` that left the capture mode alone.
enum { MODE_UNCHANGED = -1 };

static zkpoly_status count_devices(const driver *cuda, int *count, zkpoly_error *error) {
  TRY(driver_check(cuda, cuda->device_count(count), "count devices", error));
  return *count > 0 ? ZKPOLY_OK : FAIL(error, ZKPOLY_NO_DEVICE, "no CUDA device is visible");
}

// Fills what can be known without a context.
static zkpoly_status find_device(gpu_device *device, int32_t ordinal, zkpoly_error *error) {
  int count = 0;
  TRY(driver_load(&device->cuda, error));
  TRY(count_devices(&device->cuda, &count, error));
  if (ordinal < 0 || ordinal >= count) {
    return FAIL(error, ZKPOLY_BAD_INDEX, "device is %d, but the visible devices are 0 to %d", ordinal, count - 1);
  }
  device->ordinal = ordinal;
  TRY(GPU_CALL(device, "find the device", error, device_get, &device->handle, ordinal));
  TRY(GPU_CALL(device, "name the device", error, device_name, device->base.description,
               sizeof device->base.description - 1, device->handle));

  unsigned major = 0;
  unsigned minor = 0;
  const struct {
    CUdevice_attribute name;
    unsigned *value;
  } attributes[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &device->multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &device->shared_bytes_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &device->shared_bytes_per_multiprocessor},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &device->l2_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, &device->largest_pitch},
  };
  for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
    TRY(GPU_CALL(device, "describe the device", error, device_attribute, (int *)attributes[i].value, attributes[i].name,
                 device->handle));
  }
  device->architecture = device->compute_capability = 10 * major + minor;
  return ZKPOLY_OK;
}

zkpoly_status gpu_count(uint32_t *count, zkpoly_error *error) {
  driver cuda;
  int found = 0;
  TRY(driver_load(&cuda, error));
  TRY(count_devices(&cuda, &found, error));
  *count = (uint32_t)found;
  return ZKPOLY_OK;
}

zkpoly_status gpu_describe(int32_t device, zkpoly_device_info *info, zkpoly_error *error) {
  gpu_device found = {0};
  size_t memory_bytes = 0;
  TRY(find_device(&found, device, error));
  TRY(GPU_CALL(&found, "measure the device's memory", error, device_memory, &memory_bytes, found.handle));
  info->compute_capability = found.compute_capability;
  info->multiprocessors = found.multiprocessors;
  info->driver_version = (uint32_t)found.cuda.version;
  info->memory_bytes = memory_bytes;
  _Static_assert(sizeof info->name == sizeof found.base.description, "the name is copied whole");
  memcpy(info->name, found.base.description, sizeof info->name);
  return ZKPOLY_OK;
}

bool gpu_inherited(const gpu_device *device) { return getpid() != device->process; }

static void leave(backend *self, int token) {
  const driver *cuda = &gpu_of(self)->cuda;
  if (token != MODE_UNCHANGED) {
    CUstreamCaptureMode mode = (CUstreamCaptureMode)token;
    (void)cuda->exchange_capture_mode(&mode);
  }
  CUcontext popped = NULL;
  (void)cuda->context_pop(&popped);
}

static zkpoly_status enter(backend *self, bool relaxed, int *token, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  if (gpu_inherited(device)) {
    return FAIL(error, ZKPOLY_WRONG_CONTEXT,
                "the context was made in process %d and inherited through fork; CUDA cannot be used in the child",
                (int)device->process);
  }
  TRY(GPU_CALL(device, "enter the device's context", error, context_push, device->context));
  *token = MODE_UNCHANGED;
  if (!relaxed) return ZKPOLY_OK;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  zkpoly_status status = GPU_CALL(device, "relax the capture mode", error, exchange_capture_mode, &mode);
  if (status == ZKPOLY_OK) {
    *token = (int)mode;
  } else {
    leave(self, MODE_UNCHANGED);
  }
  return status;
}

// Takes a device at any stage of opening, lost, or inherited.
static void close_device(backend *self) {
  gpu_device *device = gpu_of(self);
  bool has_context = device->context && !gpu_inherited(device);
  int token = MODE_UNCHANGED;
  bool entered = has_context && enter(self, true, &token, NULL) == ZKPOLY_OK;
  if (device->tables) table_cache_destroy(device->tables);
  gpu_kernels_unload(device);
  if (has_context) {
    gpu_pool_destroy(device);
    gpu_stream_destroy(self, device->service_stream);
    if (entered) leave(self, token);
    (void)device->cuda.context_release(device->handle);
    pthread_mutex_destroy(&device->loading);
  }
  free(device);
}

static zkpoly_status trim(backend *self, zkpoly_error *error) {
  table_cache_trim(gpu_of(self)->tables);
  return gpu_pool_trim(gpu_of(self), error);
}

static uint64_t table_bytes(backend *self) { return table_cache_bytes(gpu_of(self)->tables); }

static zkpoly_status clear(backend *self, void *memory, uint64_t bytes, void *stream, zkpoly_error *error) {
  return gpu_clear(gpu_of(self), memory, bytes, stream, error);
}

static zkpoly_status prepare(backend *self, const job *work, step **prepared, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  gpu_step **planned = (gpu_step **)prepared;
  switch (work->kind) {
    case JOB_FORWARD:
    case JOB_INVERSE:
    case JOB_REORDER:
      return gpu_transform_prepare(device, work, planned, error);
    case JOB_ADD:
    case JOB_SUBTRACT:
    case JOB_PRODUCT:
    case JOB_POWERS:
    case JOB_RAISE:
    case JOB_IS_ZERO:
    case JOB_INVERT:
      return gpu_pointwise_prepare(device, work, planned, error);
    case JOB_DOT:
    case JOB_EVALUATE:
      return gpu_matrix_prepare(device, work, planned, error);
    default:
      return FAIL(error, ZKPOLY_UNSUPPORTED, "the GPU backend has no kernel for job kind %d", (int)work->kind);
  }
}

static zkpoly_status run(backend *self, const step *prepared, const job_data *data, void *stream, zkpoly_error *error) {
  const gpu_step *planned = (const gpu_step *)prepared;
  return planned->run(gpu_of(self), planned, data, stream, error);
}

static void discard(backend *self, step *prepared) {
  gpu_step *planned = (gpu_step *)prepared;
  if (planned) planned->discard(gpu_of(self), planned);
}

static const backend_functions functions = {
    .close = close_device,
    .enter = enter,
    .leave = leave,
    .trim = trim,
    .table_bytes = table_bytes,
    .free_bytes = gpu_free_bytes,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .borrow = gpu_borrow,
    .give_back = gpu_give_back,
    .check_buffer = gpu_check_buffer,
    .copy = gpu_copy,
    .clear = clear,
    .stream_create = gpu_stream_create,
    .stream_check = gpu_stream_check,
    .stream_synchronize = gpu_stream_synchronize,
    .stream_wait = gpu_stream_wait,
    .stream_destroy = gpu_stream_destroy,
    .event_create = gpu_event_create,
    .event_record = gpu_event_record,
    .event_synchronize = gpu_event_synchronize,
    .event_elapsed = gpu_event_elapsed,
    .event_destroy = gpu_event_destroy,
    .prepare = prepare,
    .run = run,
    .discard = discard,
};

static void destroy_table(void *owner, void *table) { gpu_free_table(owner, table); }

static zkpoly_status open_device(gpu_device *device, int32_t ordinal, zkpoly_error *error) {
  TRY(find_device(device, ordinal, error));
  if (device->compute_capability < OLDEST_ARCHITECTURE) {
    return FAIL(error, ZKPOLY_NO_DEVICE,
                "device %d (%s) is not supported: its compute capability is %u.%u, and this build needs %d.%d or later",
                ordinal, device->base.description, device->compute_capability / 10, device->compute_capability % 10,
                OLDEST_ARCHITECTURE / 10, OLDEST_ARCHITECTURE % 10);
  }
  TRY(table_cache_create(device, destroy_table, &device->tables, error));
  CUcontext context = NULL;
  TRY(GPU_CALL(device, "open the device", error, context_retain, &context, device->handle));
  device->context = context;

  int token = MODE_UNCHANGED;
  TRY(enter(&device->base, true, &token, error));
  void *stream = NULL;
  zkpoly_status status = gpu_stream_create(&device->base, &stream, error);
  device->service_stream = stream;
  if (status == ZKPOLY_OK) status = gpu_pool_create(device, error);
  leave(&device->base, token);
  return status;
}

zkpoly_status gpu_open(int32_t device, backend **opened, zkpoly_error *error) {
  gpu_device *self = malloc(sizeof *self);
  if (!self) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for the GPU backend");
  *self = (gpu_device){.base.call = &functions,
                       .process = getpid(),
                       .trimming = PTHREAD_MUTEX_INITIALIZER,
                       .loading = PTHREAD_MUTEX_INITIALIZER};
  zkpoly_status status = open_device(self, device, error);
  if (status == ZKPOLY_OK) {
    *opened = &self->base;
  } else {
    close_device(&self->base);
  }
  return status;
}
