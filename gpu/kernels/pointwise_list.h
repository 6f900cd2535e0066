// Element-by-element kernels. The host picks a variant by its distance from the first, in the order of gpu_algebra.
#ifndef ZKPOLY_GPU_KERNELS_POINTWISE_LIST_H
#define ZKPOLY_GPU_KERNELS_POINTWISE_LIST_H

#ifdef __cplusplus
#include "gpu/kernels/invert.cuh"
#endif

#define POINTWISE_KERNELS(KERNEL)                                         \
  KERNEL(pointwise_single, POINTWISE_THREADS, POINTWISE_BLOCKS(F::WORDS)) \
  KERNEL(pointwise_binomial, POINTWISE_THREADS, 3)                        \
  KERNEL(pointwise_tabled, POINTWISE_THREADS, 1)                          \
  KERNEL(pointwise_packed, POINTWISE_THREADS, 3)                          \
  KERNEL(pointwise_tower, POINTWISE_THREADS, 3)                           \
  KERNEL(invert_single, POINTWISE_THREADS, POINTWISE_BLOCKS(F::WORDS))    \
  KERNEL(invert_binomial, POINTWISE_THREADS, 3)                           \
  KERNEL(invert_tabled, POINTWISE_THREADS, 1)                             \
  KERNEL(invert_packed, POINTWISE_THREADS, 3)                             \
  KERNEL(invert_tower, POINTWISE_THREADS, 3)

#endif
