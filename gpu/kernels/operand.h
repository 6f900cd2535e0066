// How kernels see extension fields, and strided arrays of their elements.
#ifndef ZKPOLY_GPU_KERNELS_OPERAND_H
#define ZKPOLY_GPU_KERNELS_OPERAND_H

#include "gpu/kernels/constants.h"

#define KERNEL_MAX_DEGREE 8

// How many elements of so many words fill one 16-byte access.
#define PACKED_ELEMENTS(words) ((words) < 4 ? 4 / (words) : 1)

// Part k of x y is the sum of its terms' coefficient x[left] y[right]. Neighbours with one coefficient share it.
typedef struct extension_term {
  uint8_t left, right;
  uint8_t closes; // the next term has another coefficient
  uint8_t scaled; // the coefficient is not 1
  uint32_t coefficient[KERNEL_MAX_WORDS];
} extension_term;

// Constants are in Montgomery form.
typedef struct extension_table {
  uint32_t frobenius[KERNEL_MAX_DEGREE][KERNEL_MAX_DEGREE][KERNEL_MAX_WORDS]; // part k of e_i^p
  uint32_t first_term[KERNEL_MAX_DEGREE + 1];
  extension_term terms[KERNEL_MAX_DEGREE * KERNEL_MAX_DEGREE * KERNEL_MAX_DEGREE];
} extension_table;

typedef struct extension_constants {
  const extension_table *table; // null for degree 1
  uint32_t degree;
  uint32_t top_power[2];    // x^degree, where the binomial arithmetic applies; i^2 in a tower
  uint32_t tower_square[2]; // u^2 in a tower, as its parts along 1 and i
} extension_constants;

// Strides are in bytes.
typedef struct operand {
  char *data;
  uint64_t row_stride, column_stride, part_stride;
  uint32_t parts;  // those past this are zero; 0 for an operand that is absent
  uint32_t packed; // every element is one aligned 16-byte access
} operand;

// As zkpoly_pair.
typedef struct kernel_pair {
  uint32_t column, point;
} kernel_pair;

#endif
