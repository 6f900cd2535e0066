// The circle FFT's kernel.
#ifndef ZKPOLY_GPU_KERNELS_CIRCLE_LIST_H
#define ZKPOLY_GPU_KERNELS_CIRCLE_LIST_H

#ifdef __cplusplus
#include "gpu/kernels/circle_transform.cuh"
#endif

#define CIRCLE_KERNELS(KERNEL) \
  KERNEL(circle_transform, 1 << TRANSFORM_THREAD_BITS(F::BYTES), TRANSFORM_BLOCKS(F::BYTES))

#endif
