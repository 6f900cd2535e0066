// Loads each module when it is first needed, and launches them.
#include <inttypes.h>
#include <stdio.h>

#include "gpu/device.h"
#include "gpu/kernels/modules.h"
#include "support/failure.h"

#define IMAGE_SYMBOL(family, width) extern const unsigned char kernel_image_##family##_##width[];
KERNEL_MODULES(IMAGE_SYMBOL)

static const struct {
  const char *suffix;
  const unsigned char *image;
} modules[WIDTH_COUNT][FAMILY_COUNT] = {
#define MODULE_ROW(family, width) [WIDTH_##width][FAMILY_##family] = {#width, kernel_image_##family##_##width},
    KERNEL_MODULES(MODULE_ROW)};

#define KERNEL_STRING(name, threads, blocks) #name,
#define KERNEL_STRINGS(family, KERNELS) KERNELS(KERNEL_STRING)
static const char *const kernel_names[] = {KERNEL_FAMILIES(KERNEL_STRINGS)};

static gpu_family family_of(gpu_kernel_name name) {
#define FAMILY_SIZE(family, KERNELS) sizeof((const char *[]){KERNELS(KERNEL_STRING)}) / sizeof(char *),
  static const size_t sizes[] = {KERNEL_FAMILIES(FAMILY_SIZE)};
  unsigned family = 0;
  for (size_t end = sizes[0]; name >= end;) end += sizes[++family];
  return (gpu_family)family;
}

static zkpoly_status load_locked(gpu_device *device, field_width width, gpu_kernel_name name, zkpoly_error *error) {
  if (device->kernels[width][name]) return ZKPOLY_OK;
  const gpu_family family = family_of(name);
  if (!modules[width][family].image) return FAIL(error, ZKPOLY_UNSUPPORTED, "the GPU has no kernels for this modulus");
  if (!device->modules[width][family]) {
    CUmodule module = NULL;
    TRY(GPU_CALL(device, "load the kernels", error, module_load, &module, modules[width][family].image));
    device->modules[width][family] = module;
  }
  char symbol[64];
  (void)snprintf(symbol, sizeof symbol, "zkpoly_%s_%s", kernel_names[name], modules[width][family].suffix);
  gpu_kernel kernel = NULL;
  TRY(GPU_CALL(device, "load a kernel", error, module_function, &kernel, device->modules[width][family], symbol));
  TRY(GPU_CALL(device, "raise a kernel's shared memory", error, function_set, kernel,
               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)device->shared_bytes_per_block));
  device->kernels[width][name] = kernel;
  return ZKPOLY_OK;
}

zkpoly_status gpu_built_in_kernel(gpu_device *device, field_width width, gpu_kernel_name name, gpu_kernel *kernel,
                                  zkpoly_error *error) {
  pthread_mutex_lock(&device->loading);
  zkpoly_status status = load_locked(device, width, name, error);
  *kernel = device->kernels[width][name];
  pthread_mutex_unlock(&device->loading);
  return status;
}

zkpoly_status gpu_field_kernel(gpu_device *device, const field *f, gpu_kernel_name name, gpu_kernel *kernel,
                               zkpoly_error *error) {
  return gpu_built_in_kernel(device, f->width, name, kernel, error);
}

void gpu_kernels_unload(gpu_device *device) {
  for (unsigned width = 0; width < WIDTH_COUNT; width++) {
    for (unsigned family = 0; family < FAMILY_COUNT; family++) {
      if (device->modules[width][family]) (void)device->cuda.module_unload(device->modules[width][family]);
    }
  }
}

zkpoly_status gpu_resident_blocks(gpu_device *device, gpu_kernel kernel, unsigned threads, unsigned shared_bytes,
                                  unsigned *blocks, zkpoly_error *error) {
  int each = 0;
  TRY(GPU_CALL(device, "count a kernel's resident blocks", error, occupancy, &each, kernel, (int)threads,
               shared_bytes));
  *blocks = (unsigned)each * device->multiprocessors;
  return ZKPOLY_OK;
}

zkpoly_status gpu_launch_as(gpu_device *device, gpu_kernel kernel, unsigned flags, uint64_t blocks, unsigned threads,
                            unsigned shared_bytes, const void *arguments, void *stream, zkpoly_error *error) {
  if (blocks > INT32_MAX) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "the job needs %" PRIu64 " thread blocks, and CUDA's limit is %d", blocks,
                INT32_MAX);
  }
  CUlaunchAttribute attributes[2];
  CUlaunchConfig config = {(unsigned)blocks, 1, 1, threads, 1, 1, shared_bytes, stream, attributes, 0};
  if (flags & GPU_LAUNCH_TOGETHER) {
    attributes[config.numAttrs++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
  }
  if (flags & GPU_LAUNCH_EARLY && device->compute_capability >= 90) {
    attributes[config.numAttrs++] = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                                        .value.programmaticStreamSerializationAllowed = 1};
  }
  void *parameters[] = {(void *)arguments};
  return GPU_CALL(device, "launch a kernel", error, launch, &config, kernel, parameters, NULL);
}
