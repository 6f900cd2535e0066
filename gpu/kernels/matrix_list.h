// Evaluation's kernels. The host picks a variant by its distance from the first: in gpu_algebra's order, or the tiles'.
#ifndef ZKPOLY_GPU_KERNELS_MATRIX_LIST_H
#define ZKPOLY_GPU_KERNELS_MATRIX_LIST_H

#ifdef __cplusplus
#include "gpu/kernels/matrix.cuh"
#endif

#define MATRIX_KERNELS(KERNEL)                                      \
  KERNEL(point_powers_single, POINT_POWERS_THREADS, 1)              \
  KERNEL(point_powers_binomial, POINT_POWERS_THREADS, 1)            \
  KERNEL(point_powers_tabled, POINT_POWERS_THREADS, 1)              \
  KERNEL(matrix_narrow, MATRIX_THREADS, MATRIX_BLOCKS(F::WORDS, 0)) \
  KERNEL(matrix_medium, MATRIX_THREADS, MATRIX_BLOCKS(F::WORDS, 1)) \
  KERNEL(matrix_wide, MATRIX_THREADS, MATRIX_BLOCKS(F::WORDS, 2))   \
  KERNEL(fold, FOLD_THREADS, 1)

#endif
