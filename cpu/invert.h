#ifndef ZKPOLY_CPU_INVERT_H
#define ZKPOLY_CPU_INVERT_H

#include "cpu/algebra.h"

// A bit for each lane of x's first vector where all parts are zero.
unsigned strip_zero_lanes(const algebra *a, strip x);

// The field's Frobenius map, for strip_invert: degree^2 vectors.
void write_frobenius(const algebra *a, strip out);

// Inverts multipliers in place, and leaves zeros. Each spare strip has x's degree and room for the power of two that
// is not below `count`, which also holds the halves of `count`, their halves, and so on.
strip strip_invert(const algebra *a, strip x, size_t count, strip frobenius, const strip spare[4]);

#endif
