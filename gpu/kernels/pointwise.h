// The arguments of the kernels that go position by position.
#ifndef ZKPOLY_GPU_KERNELS_POINTWISE_H
#define ZKPOLY_GPU_KERNELS_POINTWISE_H

#include "gpu/kernels/operand.h"

#define POINTWISE_THREADS 256
#define POINTWISE_BLOCKS(words) ((words) > 12 ? 1 : (words) > 8 ? 2 : 3)
// How many rows a thread loads at once, when values stay in registers.
#define POINTWISE_DEPTH(parts) ((parts) > 1 ? 4 : 8)
// How many values a thread inverts together. A block has as many warps, and one of those combines their products.
#define INVERT_RUN(words, tabled) ((tabled) && (words) >= 4 ? 2 : 8)

typedef enum pointwise_operation {
  POINTWISE_ADD,
  POINTWISE_SUBTRACT,
  POINTWISE_PRODUCT,
  POINTWISE_POWERS,
  POINTWISE_RAISE,
  POINTWISE_IS_ZERO
} pointwise_operation;

// A thread owns one column, and there the rows r + m * row_step for one r < row_step and all m < steps.
// Products are Montgomery ones whatever the data's form, and `factor` makes up for that.
typedef struct pointwise_arguments {
  field_constants field;
  extension_constants extension;
  operand a, b, c, out;
  uint64_t rows, columns, row_step;
  uint32_t steps;
  uint32_t columns_adjacent; // neighbouring threads take neighbouring columns, not rows
  uint32_t operation;
  uint32_t squarings;  // of RAISE; for POWERS, the bits of a thread's first index
  uint32_t reversed;   // POWERS: rows are in bit-reversed order
  uint32_t log_steps;  // with `reversed`
  uint32_t divides_c;  // by the radix, as a b has been
  uint32_t has_factor; // the result is multiplied by `factor`; POWERS, IS_ZERO and inversion always use it
  uint32_t scalars[2 * KERNEL_MAX_DEGREE * KERNEL_WORDS];
} pointwise_arguments;

// Where each scalar starts. Its parts follow each other.
#define POINTWISE_FACTOR(arguments) ((arguments).scalars)
#define POINTWISE_RATIO(arguments, words) ((arguments).scalars + (uint64_t)KERNEL_MAX_DEGREE * (words))

typedef pointwise_arguments invert_arguments;

#endif
