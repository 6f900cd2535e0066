// Turns a route for the tensor kernel into launches, and runs them.
#ifndef ZKPOLY_GPU_TENSOR_SCHEDULE_H
#define ZKPOLY_GPU_TENSOR_SCHEDULE_H

#include "gpu/kernels/transform.h"
#include "gpu/transform_route.h"

typedef struct tensor_schedule tensor_schedule;

// What each run decides.
typedef struct tensor_batch {
  char *input, *middle, *output;
  uint64_t columns;
  transform_twist coset; // only its factors
} tensor_batch;

// As schedule_create, but gives null where the general kernel should run instead.
zkpoly_status tensor_schedule_create(gpu_device *device, const route_request *request, element root, bool inverse,
                                     tensor_schedule **created, zkpoly_error *error);
void tensor_schedule_destroy(gpu_device *device, tensor_schedule *planned);
unsigned tensor_schedule_passes(const tensor_schedule *planned);
zkpoly_status tensor_schedule_run(gpu_device *device, const tensor_schedule *planned, const tensor_batch *batch,
                                  void *stream, zkpoly_error *error);

#endif
