// The matrices that the tensor kernel multiplies by.
#ifndef ZKPOLY_GPU_TENSOR_TABLES_H
#define ZKPOLY_GPU_TENSOR_TABLES_H

#include "gpu/transform_tables.h"

// The tensor kernel's twiddles for one round: see tensor_records_arguments. The root's order is 4 << frequency_bits <<
// shift.
typedef struct records_shape {
  element root, scale;
  uint32_t frequency_bits, next_digit_bits;
  uint64_t shift;
} records_shape;

zkpoly_status acquire_records(gpu_device *device, const field *f, const records_shape *shape, void **table,
                              zkpoly_error *error);

#endif
