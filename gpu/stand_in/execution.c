// The stand-in's streams, events, modules and launches.
#include <elf.h>
#include <string.h>
#include <time.h>

#include "gpu/kernels/modules.h"
#include "gpu/stand_in/grid.h"
#include "gpu/stand_in/state.h"

enum { MOST_FUNCTIONS = 32, SHARED_WITHOUT_OPTING_IN = 48 << 10 };

struct CUstream_st {
  CUcontext context;
};

struct CUevent_st {
  bool recorded;
  struct timespec time;
};

struct CUfunc_st {
  const host_kernel *kernel;
  CUcontext context;
  unsigned most_shared_bytes;
};

struct CUmod_st {
  struct CUfunc_st functions[MOST_FUNCTIONS];
};

// Those that are not linked are null.
#define DECLARE_KERNELS(family, width) __attribute__((weak)) extern const host_kernel host_kernels_##family##_##width[];
KERNEL_MODULES(DECLARE_KERNELS)
SAMPLE_MODULES(DECLARE_KERNELS)
#define KERNELS_ROW(family, width) host_kernels_##family##_##width,
static const host_kernel *const registry[] = {KERNEL_MODULES(KERNELS_ROW) SAMPLE_MODULES(KERNELS_ROW)};

static CUcontext context_of(CUstream stream) {
  bool built_in = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return built_in ? current_context() : stream->context;
}

CUresult check_stream(CUstream stream) {
  return context_of(stream) == current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult stand_in_stream_create(CUstream *stream, unsigned flags) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  if (flags > CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
  *stream = create_object(sizeof **stream);
  if (!*stream) return CUDA_ERROR_OUT_OF_MEMORY;
  (*stream)->context = current_context();
  return CUDA_SUCCESS;
}

CUresult stand_in_stream_destroy(CUstream stream) {
  BEGIN(0);
  return destroy_object(stream);
}

CUresult stand_in_stream_context(CUstream stream, CUcontext *context) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  *context = context_of(stream);
  return CUDA_SUCCESS;
}

CUresult stand_in_stream_synchronize(CUstream stream) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  return check_stream(stream);
}

CUresult stand_in_stream_wait(CUstream stream, CUevent event, unsigned flags) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  return event && !flags ? check_stream(stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult stand_in_event_create(CUevent *event, unsigned flags) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  if (flags != CU_EVENT_DEFAULT) return CUDA_ERROR_NOT_SUPPORTED;
  *event = create_object(sizeof **event);
  return *event ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult stand_in_event_destroy(CUevent event) {
  BEGIN(0);
  return destroy_object(event);
}

CUresult stand_in_event_record(CUevent event, CUstream stream) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  event->recorded = clock_gettime(CLOCK_MONOTONIC, &event->time) == 0;
  return check_stream(stream);
}

CUresult stand_in_event_synchronize(CUevent event) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  return event ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult stand_in_event_elapsed(float *milliseconds, CUevent start, CUevent stop) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  if (!start->recorded || !stop->recorded) return CUDA_ERROR_INVALID_HANDLE;
  *milliseconds = (float)((double)(stop->time.tv_sec - start->time.tv_sec) * 1e3 +
                          (double)(stop->time.tv_nsec - start->time.tv_nsec) / 1e6);
  return CUDA_SUCCESS;
}

CUresult stand_in_module_load(CUmodule *module, const void *image) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  const uint32_t fatbin_magic = 0xba55ed50;
  if (memcmp(image, &fatbin_magic, sizeof fatbin_magic) != 0 && memcmp(image, ELFMAG, SELFMAG) != 0)
    return CUDA_ERROR_INVALID_IMAGE;
  *module = create_object(sizeof **module);
  return *module ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult stand_in_module_unload(CUmodule module) {
  BEGIN(UNSAFE);
  return destroy_object(module);
}

CUresult stand_in_module_function(CUfunction *function, CUmodule module, const char *symbol) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  for (size_t row = 0; row < sizeof registry / sizeof *registry; row++) {
    for (size_t i = 0; i < MOST_FUNCTIONS && registry[row] && registry[row][i].symbol; i++) {
      if (strcmp(registry[row][i].symbol, symbol) != 0) continue;
      *function = &module->functions[i];
      if (!(*function)->kernel) {
        **function = (struct CUfunc_st){&registry[row][i], current_context(), SHARED_WITHOUT_OPTING_IN};
      }
      // A module holds one family of one width.
      return (*function)->kernel == &registry[row][i] ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
    }
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult stand_in_parameter_info(CUfunction function, size_t index, size_t *offset, size_t *bytes) {
  *offset = 0;
  *bytes = function->kernel->argument_bytes;
  return index ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult stand_in_function_set(CUfunction function, CUfunction_attribute name, int value) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  if (name != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_NOT_SUPPORTED;
  if ((uint64_t)value > settings.shared_kb << 10) return CUDA_ERROR_INVALID_VALUE;
  function->most_shared_bytes = (unsigned)value;
  return CUDA_SUCCESS;
}

CUresult stand_in_launch(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  const unsigned blocks = config->gridDimX, threads = config->blockDimX, shared_bytes = config->sharedMemBytes;
  if (config->gridDimY != 1 || config->gridDimZ != 1 || config->blockDimY != 1 || config->blockDimZ != 1 || extra) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  if (!function || function->context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
  if (!blocks || blocks > INT32_MAX || !threads || threads > MOST_THREADS) return CUDA_ERROR_INVALID_VALUE;
  if (threads > function->kernel->most_threads || shared_bytes > function->most_shared_bytes) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (check_stream(config->hStream) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_HANDLE;
  const uint64_t seed = (settings.seed << 32) + ++counts.launches;
  const grid launch = {function->kernel, parameters[0], blocks, threads, shared_bytes, seed};
  // As on a GPU, it is the next call that reports a kernel's fault.
  if (!grid_run(&launch)) lose_device(CUDA_ERROR_LAUNCH_FAILED);
  return CUDA_SUCCESS;
}
