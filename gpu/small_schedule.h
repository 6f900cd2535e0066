// Plans and runs the transforms that are too small to keep a device busy.
#ifndef ZKPOLY_GPU_SMALL_SCHEDULE_H
#define ZKPOLY_GPU_SMALL_SCHEDULE_H

#include "gpu/kernels/small_transform.h"
#include "gpu/tensor_schedule.h"

enum { SMALL_MOST_PASSES = 2 };

typedef struct small_schedule {
  unsigned pass_count; // 0 where another kernel should run instead
  bool inverse;
  gpu_kernel kernel;
  unsigned threads, shared_bytes;
  void *twiddles[SMALL_MOST_PIECES];
  small_transform_arguments passes[SMALL_MOST_PASSES]; // without the buffers, the columns and the coset
} small_schedule;

// As schedule_create, for a schedule that starts as zeros.
zkpoly_status small_schedule_plan(gpu_device *device, const route_request *request, element root, bool inverse,
                                  small_schedule *planned, zkpoly_error *error);
void small_schedule_release(gpu_device *device, const small_schedule *planned);
zkpoly_status small_schedule_run(gpu_device *device, const small_schedule *planned, const tensor_batch *batch,
                                 void *stream, zkpoly_error *error);

#endif
