#ifndef ZKPOLY_GPU_GPU_H
#define ZKPOLY_GPU_GPU_H

#include "backend/backend.h"

zkpoly_status gpu_count(uint32_t *count, zkpoly_error *error);
// Fills every member but `size`.
zkpoly_status gpu_describe(int32_t device, zkpoly_device_info *info, zkpoly_error *error);
zkpoly_status gpu_open(int32_t device, backend **opened, zkpoly_error *error);

#endif
