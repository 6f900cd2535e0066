#include <inttypes.h>

#include "gpu/device.h"
#include "support/failure.h"

zkpoly_status gpu_launch_as(gpu_device *device, gpu_kernel kernel, gpu_launch_order order, uint64_t blocks,
                            unsigned threads, unsigned shared_bytes, const void *arguments, void *stream,
                            zkpoly_error *error) {
  if (blocks > INT32_MAX) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "the job needs %" PRIu64 " thread blocks, and CUDA's limit is %d", blocks,
                INT32_MAX);
  }
  CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                             .value.programmaticStreamSerializationAllowed = 1};
  const bool is_early = order == GPU_LAUNCH_EARLY && device->compute_capability >= 90;
  CUlaunchConfig config = {(unsigned)blocks, 1, 1, threads, 1, 1, shared_bytes, stream, &early, is_early};
  void *parameters[] = {(void *)arguments};
  return GPU_CALL(device, "launch a kernel", error, launch, &config, kernel, parameters, NULL);
}
