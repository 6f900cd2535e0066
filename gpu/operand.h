// Turns a job's views and extension field into what the kernels take.
#ifndef ZKPOLY_GPU_OPERAND_H
#define ZKPOLY_GPU_OPERAND_H

#include "gpu/device.h"
#include "gpu/kernels/operand.h"

// The variants of a kernel, in the order of their names in a family's list.
typedef enum gpu_algebra {
  ALGEBRA_SINGLE,
  ALGEBRA_BINOMIAL,
  ALGEBRA_TABLED,
  ALGEBRA_PACKED,
  ALGEBRA_TOWER
} gpu_algebra;

static inline unsigned field_words(const field *f) { return f->element_bytes / 4; }

// For elements of `degree` parts, which is 1 or the field's. Give the table to table_release afterwards.
zkpoly_status gpu_extension_acquire(gpu_device *device, const field *f, unsigned degree, extension_constants *extension,
                                    gpu_algebra *algebra, zkpoly_error *error);
// Whether ALGEBRA_TOWER can replace ALGEBRA_TABLED in kernels that have it. If so, this adds its constants.
bool gpu_extension_as_tower(const field *f, extension_constants *extension);

// Still without its data.
operand gpu_operand(const field *f, job_view view);
void gpu_operand_bind(const field *f, operand *array, const void *data);

#endif
