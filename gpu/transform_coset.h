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
  uint64_t workspace_bytes;
} coset_plan;

zkpoly_status coset_prepare(gpu_device *device, const route_request *request, coset_plan *planned, zkpoly_error *error);
// Enqueues the powers if the batch has a shift, and adds their factors to `twist`. That belongs before a forward
// transform's first round, or after an inverse's last.
zkpoly_status coset_enqueue(gpu_device *device, const coset_plan *planned, const transform_batch *batch,
                            transform_twist *twist, void *stream, zkpoly_error *error);

#endif
