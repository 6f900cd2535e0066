// The reference for operations on batches of polynomials. Results are newly allocated; free their limbs.
#ifndef ZKPOLY_FIELDS_REFERENCE_POLYNOMIALS_H
#define ZKPOLY_FIELDS_REFERENCE_POLYNOMIALS_H

#include "fields/reference/arithmetic.h"

// A polynomial in each column, column after column, in natural order.
typedef struct batch {
  mp_limb_t *limbs;
  uint64_t rows, columns;
  unsigned degree, element_limbs;
} batch;

// Zeroed.
void *reference_allocate(uint64_t count, size_t size);
batch batch_create(const reference_field *f, uint64_t rows, uint64_t columns, unsigned degree);
batch batch_copy(const reference_field *f, const batch *from);
static inline mp_limb_t *batch_at(const batch *b, uint64_t row, uint64_t column) {
  return b->limbs + (column * b->rows + row) * b->element_limbs;
}

// Calls `task` on ranges that cover [0, count), on the pool's idle threads.
typedef void (*range_task)(const void *argument, uint64_t begin, uint64_t end);
void reference_for_ranges(const reference_field *f, uint64_t count, range_task task, const void *argument);

// These three work in place. Row i is multiplied by first * ratio^i, and zero is its own inverse.
void reference_scale_rows(const reference_field *f, batch *b, number first, number ratio);
void reference_invert_all(const reference_field *f, batch *b);
void reference_rescale(const reference_field *f, batch *b, number base);

// The values at shift * root^i for i below `size`, from any number of coefficients. They have `degree` parts.
batch reference_values(const reference_field *f, const batch *coefficients, uint64_t size, number root, number shift,
                       unsigned degree);
batch reference_coefficients(const reference_field *f, const batch *values, number root, number shift);

number reference_horner(const reference_field *f, const batch *coefficients, uint64_t column, number point);

// The sum over columns b of challenge^b (values[i][b] - openings[b]) / (shift root^i - point). Openings are one row.
batch reference_quotient(const reference_field *f, const batch *values, const batch *openings, number root,
                         number shift, number point, number challenge);

#endif
