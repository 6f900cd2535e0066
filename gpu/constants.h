// Host values in the form that kernels take.
#ifndef ZKPOLY_GPU_CONSTANTS_H
#define ZKPOLY_GPU_CONSTANTS_H

#include "fields/field.h"
#include "gpu/kernels/constants.h"

field_constants gpu_field_constants(const field *f);

// Each writes the field's element_bytes: x itself, or x in Montgomery form.
void gpu_plain_words(const field *f, uint32_t *words, element x);
void gpu_montgomery_words(const field *f, uint32_t *words, element x);

#endif
