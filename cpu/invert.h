#ifndef ZKPOLY_CPU_INVERT_H
#define ZKPOLY_CPU_INVERT_H

#include "cpu/algebra.h"

// A bit for each lane of x's first vector where all parts are zero.
unsigned strip_zero_lanes(const algebra *a, strip x);

// The field's Frobenius map, for strip_invert: degree^2 vectors.
void write_frobenius(const algebra *a, strip out);

enum { INVERSION_VECTORS = 256, INVERSION_SPARES = 5 };

// Inverts at most INVERSION_VECTORS of reduced data in place, and leaves zeros. Each spare strip has x's degree and
// room for the power of two that is not below `count`, which also holds half of `count`, half of that, and so on.
void strip_invert(const algebra *a, strip x, size_t count, strip frobenius, const strip spare[INVERSION_SPARES]);

#endif
