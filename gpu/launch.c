// Loads each width's kernels when they are first needed, and launches them.
#include <inttypes.h>
#include <stdio.h>

#include "gpu/device.h"
#include "support/failure.h"

#define IMAGE_SYMBOL(width, type) extern const unsigned char kernel_image_##width[];
KERNEL_WIDTHS(IMAGE_SYMBOL)

static const struct {
  const char *suffix;
  const unsigned char *image;
} widths[WIDTH_COUNT] = {
#define WIDTH_ROW(width, type) [WIDTH_##width] = {#width, kernel_image_##width},
    KERNEL_WIDTHS(WIDTH_ROW)};

#define KERNEL_STRING(name, threads, blocks) #name,
static const char *const kernel_names[] = {KERNELS(KERNEL_STRING)};

static zkpoly_status load_locked(gpu_device *device, field_width width, gpu_kernel_name name, zkpoly_error *error) {
  if (device->kernels[width][name]) return ZKPOLY_OK;
  if (!device->modules[width]) {
    CUmodule module = NULL;
    TRY(GPU_CALL(device, "load the kernels", error, module_load, &module, widths[width].image));
    device->modules[width] = module;
  }
  char symbol[64];
  (void)snprintf(symbol, sizeof symbol, "zkpoly_%s_%s", kernel_names[name], widths[width].suffix);
  gpu_kernel kernel = NULL;
  TRY(GPU_CALL(device, "load a kernel", error, module_function, &kernel, device->modules[width], symbol));
  TRY(GPU_CALL(device, "raise a kernel's shared memory", error, function_set, kernel,
               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)device->shared_bytes_per_block));
  device->kernels[width][name] = kernel;
  return ZKPOLY_OK;
}

zkpoly_status gpu_kernel_load(gpu_device *device, field_width width, gpu_kernel_name name, gpu_kernel *kernel,
                              zkpoly_error *error) {
  pthread_mutex_lock(&device->loading);
  zkpoly_status status = load_locked(device, width, name, error);
  *kernel = device->kernels[width][name];
  pthread_mutex_unlock(&device->loading);
  return status;
}

void gpu_kernels_unload(gpu_device *device) {
  for (unsigned width = 0; width < WIDTH_COUNT; width++) {
    if (device->modules[width]) (void)device->cuda.module_unload(device->modules[width]);
  }
}

zkpoly_status gpu_launch(gpu_device *device, gpu_kernel kernel, uint64_t blocks, unsigned threads,
                         unsigned shared_bytes, const void *arguments, void *stream, zkpoly_error *error) {
  if (blocks > INT32_MAX) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "the job needs %" PRIu64 " thread blocks, and CUDA's limit is %d", blocks,
                INT32_MAX);
  }
  void *parameters[] = {(void *)arguments};
  return GPU_CALL(device, "launch a kernel", error, launch, kernel, (unsigned)blocks, 1, 1, threads, 1, 1, shared_bytes,
                  stream, parameters, NULL);
}
