// A prime field with an optional extension, and the host arithmetic that plans and tables need. Nothing allocates.
#ifndef ZKPOLY_FIELDS_FIELD_H
#define ZKPOLY_FIELDS_FIELD_H

#include <stdbool.h>
#include <stdint.h>

#include "plugin/zkpoly.h"

#define FIELD_MAX_LIMBS (ZKPOLY_MAX_ELEMENT_BYTES / 8)

// A plain integer below p, whatever the field's form. Unused limbs are zero.
typedef struct element {
  uint64_t limb[FIELD_MAX_LIMBS];
} element;

// An element of the extension. Unused parts are zero, so a base element is the one with only part 0.
typedef struct extended {
  element part[ZKPOLY_MAX_DEGREE];
} extended;

// Which arithmetic a backend uses. The first five have the built-in fields.
typedef enum field_width {
  WIDTH_31,
  WIDTH_GOLDILOCKS,
  WIDTH_64,      // 33 to 63 bits
  WIDTH_256,     // 193 to 255 bits
  WIDTH_384,     // 321 to 383 bits
  WIDTH_FULL_32, // exactly 32 bits
  WIDTH_FULL_64, // exactly 64 bits
  WIDTH_LIMBS,   // any other, of 2 to FIELD_MAX_LIMBS limbs
  WIDTH_COUNT
} field_width;

typedef struct field {
  const char *name; // null unless built in
  field_width width;
  unsigned bits, limbs, element_bytes, two_adicity;
  bool montgomery; // the form of the caller's data
  element modulus, generator;
  element root;                 // of order 2^two_adicity
  element radix, radix_inverse; // 2^(8 * element_bytes) mod p, and its inverse
  uint64_t negated_inverse;     // -1 / p mod 2^64

  unsigned degree;
  extended product[ZKPOLY_MAX_DEGREE][ZKPOLY_MAX_DEGREE]; // e_i * e_j
  extended frobenius[ZKPOLY_MAX_DEGREE];                  // e_i ^ p
} field;

// Whether p has the element's top bit, so that a sum of two elements can overflow.
static inline bool field_is_full(const field *f) { return f->bits == 8 * f->element_bytes; }

// Null past the last.
const char *field_builtin_name(unsigned index);
// Checks the whole descriptor, which has this header's size.
zkpoly_status field_init(field *f, const zkpoly_field_desc *desc, zkpoly_error *error);

element element_from_integer(const field *f, uint64_t value);
// Between element_bytes of the caller's memory, in the field's form, and a plain element.
element element_load(const field *f, const void *bytes);
void element_store(const field *f, void *bytes, element x);
bool element_equal(element a, element b);

element element_add(const field *f, element a, element b);
element element_subtract(const field *f, element a, element b);
element element_multiply(const field *f, element a, element b);
element element_power(const field *f, element base, uint64_t exponent);
// Zero for zero. Fast enough to call on each execute.
element element_invert(const field *f, element a);
// x * 2^bits mod p.
element element_shift(const field *f, element x, unsigned bits);

// The default root of order 2^log_order, which is at most the two-adicity.
element field_root(const field *f, unsigned log_order);
bool element_has_order(const field *f, element x, unsigned log_order);

bool extended_is_base(const extended *x);
extended extended_multiply(const field *f, const extended *a, const extended *b);
extended extended_power(const field *f, const extended *base, uint64_t exponent);

#endif
