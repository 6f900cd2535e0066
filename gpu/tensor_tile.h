// Deals a tensor pass's tile out to lanes, warps and shared memory.
#ifndef ZKPOLY_GPU_TENSOR_TILE_H
#define ZKPOLY_GPU_TENSOR_TILE_H

#include "gpu/tensor_steps.h"

typedef struct tensor_launch {
  tensor_transform_arguments arguments;
  unsigned threads, shared_bytes;
  unsigned outer_bits; // of the index
} tensor_launch;

// Describes all of pass `number` but its field, buffers, columns and tables.
void describe_tensor_pass(const route_request *request, const tensor_route *chosen, const tensor_steps *all,
                          unsigned number, tensor_launch *launch);

#endif
