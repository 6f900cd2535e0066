// Plans the jobs that go position by position, from JOB_ADD to JOB_INVERT.
#ifndef ZKPOLY_GPU_POINTWISE_H
#define ZKPOLY_GPU_POINTWISE_H

#include "gpu/device.h"

zkpoly_status gpu_pointwise_prepare(gpu_device *device, const job *work, gpu_step **prepared, zkpoly_error *error);

#endif
