// The reference for the circle FFT. A point is a number with x and y as its first two limbs.
#ifndef ZKPOLY_FIELDS_CIRCLE_REFERENCE_H
#define ZKPOLY_FIELDS_CIRCLE_REFERENCE_H

#include "fields/reference/polynomials.h"

// Index i < size / 2 is start step^i, and index size / 2 + i is its conjugate.
typedef struct reference_circle {
  number start, step;
  uint64_t size;
} reference_circle;

number reference_circle_power(const reference_field *f, number point, uint64_t exponent);
number reference_circle_point(const reference_field *f, const reference_circle *domain, uint64_t index);

// There are at most as many coefficients as points.
batch reference_circle_values(const reference_field *f, const reference_circle *domain, const batch *coefficients);
batch reference_circle_coefficients(const reference_field *f, const reference_circle *domain, const batch *values);

// At any x and y of the extension.
number reference_circle_evaluate(const reference_field *f, const batch *coefficients, uint64_t column, number x,
                                 number y);

#endif
