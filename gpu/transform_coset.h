// The powers of a coset's shift, which a run builds at the start of its workspace.
#ifndef ZKPOLY_GPU_TRANSFORM_COSET_H
#define ZKPOLY_GPU_TRANSFORM_COSET_H

#include "gpu/transform_kind.h"
#include "gpu/transform_tables.h"

typedef struct coset_plan {
  const field *field;
  gpu_kernel kernel;
  unsigned bits;
  bool inverse;
  element scale; // of every power
  uint64_t workspace_bytes;
} coset_plan;

// With `divides`, the powers also divide by the number of rows.
zkpoly_status coset_prepare(gpu_device *device, const route_request *request, bool divides, coset_plan *planned,
                            zkpoly_error *error);
// Enqueues the powers of the batch's shift, and adds their factors to `twist`.
zkpoly_status coset_enqueue(gpu_device *device, const coset_plan *planned, const transform_batch *batch,
                            transform_twist *twist, void *stream, zkpoly_error *error);

#endif
