// The small transforms' kernels.
#ifndef ZKPOLY_GPU_KERNELS_SMALL_LIST_H
#define ZKPOLY_GPU_KERNELS_SMALL_LIST_H

#ifdef __cplusplus
#include "gpu/kernels/small_transform.cuh"
#endif

#define SMALL_KERNELS(KERNEL)                                           \
  KERNEL(small_transform_light, 1 << SMALL_THREAD_BITS(F::BYTES, 0), 2) \
  KERNEL(small_transform_heavy, 1 << SMALL_THREAD_BITS(F::BYTES, 1), 2)

#endif
