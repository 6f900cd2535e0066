// Plans JOB_DOT and JOB_EVALUATE.
#ifndef ZKPOLY_GPU_MATRIX_H
#define ZKPOLY_GPU_MATRIX_H

#include "gpu/device.h"

zkpoly_status gpu_matrix_prepare(gpu_device *device, const job *work, gpu_step **prepared, zkpoly_error *error);

#endif
