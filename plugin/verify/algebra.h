// Vectors and single values of the field or its extension. An operand's degree is 1 or the field's.
#ifndef ZKPOLY_PLUGIN_VERIFY_ALGEBRA_H
#define ZKPOLY_PLUGIN_VERIFY_ALGEBRA_H

#include "plugin/verify/residue.h"
#include "support/failure.h"

// Words past the degree are zero.
typedef struct value {
  word words[ZKPOLY_MAX_DEGREE * FIELD_MAX_LIMBS];
  unsigned degree;
} value;

typedef struct algebra {
  residues base;
  unsigned degree;
  value one;
  value radix;       // of the ABI's Montgomery form
  value from_stored; // the caller's words times this are the residue of what they stand for
  value table[ZKPOLY_MAX_DEGREE][ZKPOLY_MAX_DEGREE];
} algebra;

void algebra_init(algebra *a, const field *f);

static inline span span_dense(const algebra *a, word *at, unsigned degree) {
  return (span){at, (size_t)a->base.limbs * degree, degree};
}
static inline span span_repeating(const value *x) { return (span){(word *)x->words, 0, x->degree}; }
static inline span span_from(span s, size_t first) { return (span){s.at + first * s.step, s.step, s.degree}; }
static inline span span_every(span s, size_t interval) { return (span){s.at, s.step * interval, s.degree}; }

// Zeroed, with null words if there is no memory. Witnesses pass through, so releasing wipes.
span span_allocate(const algebra *a, uint64_t count, unsigned degree);
void span_release(span s, uint64_t count);
static inline zkpoly_status refuse_memory(zkpoly_error *error) {
  return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is not enough host memory to verify this call");
}

// `out` has the larger degree and may be an operand. Operands of a sum have equal degrees, and `any` may be unreduced.
void span_copy(const algebra *a, span out, span x, size_t count);
void span_add(const algebra *a, span out, span x, span y, size_t count);
void span_subtract(const algebra *a, span out, span x, span y, size_t count);
void span_multiply(const algebra *a, span out, span any, span y, size_t count);
value span_dot(const algebra *a, span any, span y, size_t count);
// out[i] = first times factors[j] for each bit j of i, for i below 2^bits.
void span_expand(const algebra *a, span out, const value *first, const value *factors, unsigned bits);
// out[i] = first ratio^i, for i below 2^bits.
void span_powers(const algebra *a, span out, const value *first, value ratio, unsigned bits);
// In place, with zero for zero.
void span_invert(const algebra *a, span x, span scratch, size_t count);
// The same for elements of which none is zero, several times faster.
void span_invert_nonzero(const algebra *a, span x, span scratch, size_t count);

value value_at(const algebra *a, span x, size_t index);
value value_from_integer(const algebra *a, uint64_t integer);
value value_from_plain(const algebra *a, const extended *x);
value value_add(const algebra *a, value x, value y);
value value_subtract(const algebra *a, value x, value y);
value value_multiply(const algebra *a, value x, value y);
value value_power(const algebra *a, value x, uint64_t exponent);
// x is not zero.
value value_invert(const algebra *a, value x);

#endif
