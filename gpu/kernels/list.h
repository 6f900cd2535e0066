// The one list of kernels. It gives their symbols, the host's table and the stand-in driver's registry.
#ifndef ZKPOLY_GPU_KERNELS_LIST_H
#define ZKPOLY_GPU_KERNELS_LIST_H

// KERNEL(name, most threads in a block, blocks that should fit a multiprocessor). The bounds may depend on the field F.
// A kernel is `template <class F> DEVICE void name(const name_arguments &)`, and all.cuh includes it.
// The host picks a variant by its distance from the first, so their order is gpu_algebra's, or that of the tiles.
#define KERNELS(KERNEL)                                                 \
  KERNEL(pointwise_single, POINTWISE_THREADS, F::WORDS > 8 ? 2 : 3)     \
  KERNEL(pointwise_binomial, POINTWISE_THREADS, 3)                      \
  KERNEL(pointwise_tabled, POINTWISE_THREADS, 1)                        \
  KERNEL(pointwise_packed, POINTWISE_THREADS, 3)                        \
  KERNEL(invert_single, POINTWISE_THREADS, F::WORDS > 8 ? 2 : 3)        \
  KERNEL(invert_binomial, POINTWISE_THREADS, 3)                         \
  KERNEL(invert_tabled, POINTWISE_THREADS, 1)                           \
  KERNEL(invert_packed, POINTWISE_THREADS, 3)                           \
  KERNEL(point_powers_single, POINT_POWERS_THREADS, 1)                  \
  KERNEL(point_powers_binomial, POINT_POWERS_THREADS, 1)                \
  KERNEL(point_powers_tabled, POINT_POWERS_THREADS, 1)                  \
  KERNEL(matrix_narrow, MATRIX_THREADS, MATRIX_BLOCKS(F::WORDS, 0))     \
  KERNEL(matrix_medium, MATRIX_THREADS, MATRIX_BLOCKS(F::WORDS, 1))     \
  KERNEL(matrix_wide, MATRIX_THREADS, MATRIX_BLOCKS(F::WORDS, 2))       \
  KERNEL(fold, FOLD_THREADS, 1)                                         \
  KERNEL(power_table, POWER_TABLE_THREADS, 1)                           \
  KERNEL(small_transform_light, 1 << SMALL_THREAD_BITS(F::BYTES, 0), 2) \
  KERNEL(small_transform_heavy, 1 << SMALL_THREAD_BITS(F::BYTES, 1), 2) \
  KERNEL(tensor_records, 32 * TENSOR_RECORD_MATRICES, 1)                \
  KERNEL(tensor_transform, 1 << TENSOR_MOST_THREAD_BITS, 2)             \
  KERNEL(transform, 1 << TRANSFORM_THREAD_BITS(F::BYTES), TRANSFORM_BLOCKS(F::BYTES))

// WIDTH(field_width's suffix, F). Every kernel is compiled for each, as the symbol zkpoly_<name>_<suffix>.
#define KERNEL_WIDTHS(WIDTH)    \
  WIDTH(31, Field31)            \
  WIDTH(GOLDILOCKS, Goldilocks) \
  WIDTH(64, Field63)            \
  WIDTH(256, Multiword<8>)      \
  WIDTH(384, Multiword<12>)

#endif
