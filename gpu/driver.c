#include "gpu/driver.h"

#include <dlfcn.h>
#include <stddef.h>

#include "support/failure.h"

// Machine code runs on any driver of the toolkit's major version or a later one.
enum { OLDEST_DRIVER = CUDA_VERSION / 1000 * 1000 };

static const struct {
  const char *symbol;
  int version;
  size_t offset;
} calls[] = {
#define CALL_ROW(member, symbol, version) {#symbol, version, offsetof(driver, member)},
    DRIVER_CALLS(CALL_ROW)
#undef CALL_ROW
};

static zkpoly_status check_version(void *library, int *version, zkpoly_error *error) {
  PFN_cuDriverGetVersion_v2020 get_version = (PFN_cuDriverGetVersion_v2020)dlsym(library, "cuDriverGetVersion");
  if (!get_version) return FAIL(error, ZKPOLY_NO_DRIVER, "libcuda.so.1 is no CUDA driver: it lacks cuDriverGetVersion");
  CUresult result = get_version(version);
  if (result == CUDA_ERROR_STUB_LIBRARY) {
    return FAIL(error, ZKPOLY_NO_DRIVER,
                "libcuda.so.1 is the toolkit's stub, not a driver: take its folder off the library path");
  }
  if (result != CUDA_SUCCESS) {
    return FAIL(error, ZKPOLY_NO_DRIVER, "the NVIDIA driver did not give its version: error %d", (int)result);
  }
  if (*version < OLDEST_DRIVER) {
    return FAIL(error, ZKPOLY_NO_DRIVER, "the NVIDIA driver is too old: it supports CUDA %d.%d, and %d.0 is needed",
                *version / 1000, *version % 1000 / 10, OLDEST_DRIVER / 1000);
  }
  return ZKPOLY_OK;
}

static zkpoly_status find_calls(void *library, driver *cuda, zkpoly_error *error) {
  PFN_cuGetProcAddress_v12000 find = (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
  if (!find) return FAIL(error, ZKPOLY_NO_DRIVER, "the NVIDIA driver lacks cuGetProcAddress_v2");
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    void **slot = (void **)((char *)cuda + calls[i].offset);
    CUresult result = find(calls[i].symbol, slot, calls[i].version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
    if (result != CUDA_SUCCESS || !*slot) {
      return FAIL(error, ZKPOLY_NO_DRIVER, "the NVIDIA driver lacks %s", calls[i].symbol);
    }
  }
  return ZKPOLY_OK;
}

static const char *result_name(const driver *cuda, CUresult result) {
  const char *name = NULL;
  return cuda->error_name(result, &name) == CUDA_SUCCESS && name ? name : "an unknown error";
}

static zkpoly_status initialise(const driver *cuda, zkpoly_error *error) {
  CUresult result = cuda->init(0);
  switch (result) {
    case CUDA_SUCCESS:
      return ZKPOLY_OK;
    case CUDA_ERROR_NO_DEVICE:
      return FAIL(error, ZKPOLY_NO_DEVICE,
                  "no CUDA device is visible: there is none, or CUDA_VISIBLE_DEVICES hides it");
    case CUDA_ERROR_NOT_INITIALIZED:
      return FAIL(error, ZKPOLY_NO_DRIVER,
                  "the NVIDIA driver did not start, as happens after a fork from a process that had used CUDA");
    case CUDA_ERROR_OUT_OF_MEMORY:
      return driver_failure(cuda, result, "start", error);
    default:
      return FAIL(error, ZKPOLY_NO_DRIVER, "the NVIDIA driver did not start: %s (%d)", result_name(cuda, result),
                  (int)result);
  }
}

zkpoly_status driver_load(driver *cuda, zkpoly_error *error) {
  *cuda = (driver){0};
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return FAIL(error, ZKPOLY_NO_DRIVER, "no NVIDIA driver is installed: %s", dlerror());
  TRY(check_version(library, &cuda->version, error));
  TRY(find_calls(library, cuda, error));
  return initialise(cuda, error);
}

static zkpoly_status status_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return ZKPOLY_OUT_OF_MEMORY;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
      return ZKPOLY_NO_DEVICE;
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return ZKPOLY_NO_DRIVER;
    // After these, every later call in the process fails too.
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_DEINITIALIZED:
      return ZKPOLY_DEVICE_LOST;
    default:
      return ZKPOLY_SYSTEM_ERROR;
  }
}

zkpoly_status driver_failure(const driver *cuda, CUresult result, const char *action, zkpoly_error *error) {
  zkpoly_status status = status_of(result);
  const char *advice = status == ZKPOLY_DEVICE_LOST
                           ? "; the device is lost to this process, perhaps through earlier work, until it restarts"
                           : "";
  return FAIL(error, status, "CUDA could not %s: %s (%d)%s", action, result_name(cuda, result), (int)result, advice);
}
