#include <inttypes.h>

#include "gpu/device.h"
#include "support/failure.h"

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
