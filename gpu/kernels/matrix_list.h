// Evaluation's kernels. The host picks a variant by its distance from the first: in gpu_algebra's order, or the tiles'.
#ifndef ZKPOLY_GPU_KERNELS_MATRIX_LIST_H
#define ZKPOLY_GPU_KERNELS_MATRIX_LIST_H

#ifdef __cplusplus
#include "gpu/kernels/matrix.cuh"
#include "gpu/kernels/matrix_fold.cuh"
#endif

#define MATRIX_KERNELS(KERNEL)                                                         \
  KERNEL(point_powers_single, WEIGHTS_THREADS, 1)                                      \
  KERNEL(point_powers_binomial, WEIGHTS_THREADS, 1)                                    \
  KERNEL(point_powers_tabled, WEIGHTS_THREADS, 1)                                      \
  KERNEL(value_weights_single, WEIGHTS_THREADS, 1)                                     \
  KERNEL(value_weights_binomial, WEIGHTS_THREADS, 1)                                   \
  KERNEL(value_weights_tabled, WEIGHTS_THREADS, 1)                                     \
  KERNEL(matrix_8, MATRIX_THREADS(0), MATRIX_BLOCKS(0))                                \
  KERNEL(matrix_16, MATRIX_THREADS(1), MATRIX_BLOCKS(1))                               \
  KERNEL(matrix_32, MATRIX_THREADS(2), MATRIX_BLOCKS(2))                               \
  KERNEL(matrix_64, MATRIX_THREADS(3), MATRIX_BLOCKS(3))                               \
  KERNEL(fold_single, 1 << FOLD_THREAD_BITS, F::WORDS < 4 ? 4 : F::WORDS <= 8 ? 2 : 1) \
  KERNEL(fold_binomial, 1 << FOLD_THREAD_BITS, 3)                                      \
  KERNEL(fold_tabled, 1 << FOLD_THREAD_BITS, 1)

#endif
