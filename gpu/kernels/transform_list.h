// The general transform's kernels.
#ifndef ZKPOLY_GPU_KERNELS_TRANSFORM_LIST_H
#define ZKPOLY_GPU_KERNELS_TRANSFORM_LIST_H

#ifdef __cplusplus
#include "gpu/kernels/power_table.cuh"
#include "gpu/kernels/transform.cuh"
#endif

#define TRANSFORM_KERNELS(KERNEL)                                                          \
  KERNEL(power_table, POWER_TABLE_THREADS, 1)                                              \
  KERNEL(transform_lazy, 1 << TRANSFORM_THREAD_BITS(F::BYTES), TRANSFORM_BLOCKS(F::BYTES)) \
  KERNEL(transform, 1 << TRANSFORM_THREAD_BITS(F::BYTES), TRANSFORM_BLOCKS(F::BYTES))

#endif
