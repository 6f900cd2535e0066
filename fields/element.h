// What the files of this package share.
#ifndef ZKPOLY_FIELDS_ELEMENT_H
#define ZKPOLY_FIELDS_ELEMENT_H

#include "fields/field.h"

static inline bool element_is_nonzero(element x) { return !element_equal(x, (element){{0}}); }

// Takes x as an integer, which may be p itself.
static inline bool element_bit(const element *x, unsigned bit) { return x->limb[bit / 64] >> bit % 64 & 1; }
// base^(floor(p / 2^dropped_bits)). Since p is odd, that is base^((p - 1) / 2^dropped_bits) up to the two-adicity.
element element_power_of_modulus(const field *f, element base, unsigned dropped_bits);

#endif
