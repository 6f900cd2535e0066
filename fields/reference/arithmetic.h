// The slow and obvious arithmetic that tests compare with. It shares nothing with the library, and aborts without
// memory.
#ifndef ZKPOLY_FIELDS_REFERENCE_ARITHMETIC_H
#define ZKPOLY_FIELDS_REFERENCE_ARITHMETIC_H

#include <gmp.h>
#include <stdbool.h>

#include "support/pool.h"

#define REFERENCE_MAX_LIMBS (ZKPOLY_MAX_ELEMENT_BYTES / 8)

// An element is `degree` plain integers below p, of `limbs` limbs each. Here the limbs past those are zero.
typedef struct number {
  mp_limb_t limbs[ZKPOLY_MAX_DEGREE * REFERENCE_MAX_LIMBS];
} number;

typedef struct reference_field {
  unsigned limbs, element_bytes, two_adicity, degree;
  number modulus, generator, radix, radix_inverse;
  number table[ZKPOLY_MAX_DEGREE][ZKPOLY_MAX_DEGREE];
  thread_pool *pool;
} reference_field;

// The modulus is decimal or 0x hex. A generator of 0 means the least non-residue.
void reference_init(reference_field *f, const char *modulus, unsigned generator, thread_pool *pool);
// Extends by the monic polynomial with these low coefficients.
void reference_extend(reference_field *f, unsigned degree, const int *low_coefficients);

// On elements of `degree` parts, which is 1 or the field's. `out` may be an operand.
void reference_add(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a, const mp_limb_t *b);
void reference_subtract(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a,
                        const mp_limb_t *b);
void reference_multiply(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a,
                        const mp_limb_t *b);
// By one base element, which `out` is not unless the degree is 1.
void reference_scale(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a,
                     const mp_limb_t *base);
// One base element, from an integer of as many limbs.
void reference_reduce(const reference_field *f, mp_limb_t *out, const mp_limb_t *integer);

number number_from_integer(const reference_field *f, long integer);
number number_from_limbs(const reference_field *f, unsigned degree, const mp_limb_t *limbs);
bool number_equal(number a, number b);
number number_multiply(const reference_field *f, number a, number b);
number number_power(const reference_field *f, number base, uint64_t exponent);
number number_invert(const reference_field *f, number x);
// generator^((p - 1) / order)
number reference_root(const reference_field *f, uint64_t order);

#endif
