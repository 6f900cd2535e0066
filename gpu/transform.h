// Transforms and reorderings on the GPU.
#ifndef ZKPOLY_GPU_TRANSFORM_H
#define ZKPOLY_GPU_TRANSFORM_H

#include "gpu/device.h"

zkpoly_status gpu_transform_prepare(gpu_device *device, const job *work, gpu_step **prepared, zkpoly_error *error);

#endif
