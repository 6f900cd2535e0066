// Arithmetic in the prime field. GMP takes the scratch for operands this small from the stack.
#include "fields/element.h"

#include <gmp.h>
#include <string.h>

#include "support/bits.h"

_Static_assert(GMP_NUMB_BITS == 64 && sizeof(mp_limb_t) == sizeof(uint64_t), "a limb is a 64-bit word");

static element reduce(const field *f, const mp_limb_t *value, unsigned limbs) {
  element rest = {{0}};
  mp_limb_t quotient[FIELD_MAX_LIMBS + 1];
  mpn_tdiv_qr(quotient, rest.limb, 0, value, limbs, f->modulus.limb, f->limbs);
  return rest;
}

element element_from_integer(const field *f, uint64_t value) {
  return (element){{f->limbs == 1 ? value % f->modulus.limb[0] : value}};
}

element element_load(const field *f, const void *bytes) {
  element stored = {{0}};
  memcpy(stored.limb, bytes, f->element_bytes);
  return element_multiply(f, stored, f->montgomery ? f->radix_inverse : (element){{1}});
}

void element_store(const field *f, void *bytes, element x) {
  if (f->montgomery) x = element_multiply(f, x, f->radix);
  memcpy(bytes, x.limb, f->element_bytes);
}

bool element_equal(element a, element b) { return memcmp(a.limb, b.limb, sizeof a.limb) == 0; }

element element_add(const field *f, element a, element b) {
  mp_limb_t carry = mpn_add_n(a.limb, a.limb, b.limb, f->limbs);
  if (carry || mpn_cmp(a.limb, f->modulus.limb, f->limbs) >= 0) mpn_sub_n(a.limb, a.limb, f->modulus.limb, f->limbs);
  return a;
}

element element_subtract(const field *f, element a, element b) {
  if (mpn_sub_n(a.limb, a.limb, b.limb, f->limbs)) mpn_add_n(a.limb, a.limb, f->modulus.limb, f->limbs);
  return a;
}

element element_multiply(const field *f, element a, element b) {
  if (f->limbs == 1) return (element){{(uint64_t)((__uint128_t)a.limb[0] * b.limb[0] % f->modulus.limb[0])}};
  mp_limb_t product[2 * FIELD_MAX_LIMBS];
  mpn_mul_n(product, a.limb, b.limb, f->limbs);
  return reduce(f, product, 2 * f->limbs);
}

// The exponent is bits `low` to `high` - 1 of the integer.
static element raise(const field *f, element base, const element *integer, unsigned high, unsigned low) {
  element result = {{1}};
  for (unsigned bit = high; bit-- > low;) {
    result = element_multiply(f, result, result);
    if (element_bit(integer, bit)) result = element_multiply(f, result, base);
  }
  return result;
}

element element_power(const field *f, element base, uint64_t exponent) {
  return raise(f, base, &(element){{exponent}}, floor_log2(exponent) + 1, 0);
}

element element_power_of_modulus(const field *f, element base, unsigned dropped_bits) {
  return raise(f, base, &f->modulus, f->bits, dropped_bits);
}

element element_invert(const field *f, element a) {
  if (!element_is_nonzero(a)) return a;
  // mpn_gcdext gives the cofactor of its first operand, which must not be the shorter one, so that is a + p.
  mp_limb_t sum[FIELD_MAX_LIMBS + 1], divisor[FIELD_MAX_LIMBS], cofactor[FIELD_MAX_LIMBS + 1];
  element modulus = f->modulus, magnitude = {{0}};
  sum[f->limbs] = mpn_add_n(sum, a.limb, modulus.limb, f->limbs);
  mp_size_t signed_limbs = 0;
  mpn_gcdext(divisor, cofactor, &signed_limbs, sum, (mp_size_t)(f->limbs + sum[f->limbs]), modulus.limb, f->limbs);
  mpn_copyi(magnitude.limb, cofactor, signed_limbs < 0 ? -signed_limbs : signed_limbs);
  return signed_limbs < 0 ? element_subtract(f, (element){{0}}, magnitude) : magnitude;
}

element element_shift(const field *f, element x, unsigned bits) {
  return element_multiply(f, x, element_power(f, (element){{2}}, bits));
}

static element square_repeatedly(const field *f, element x, unsigned times) {
  while (times--) x = element_multiply(f, x, x);
  return x;
}

element field_root(const field *f, unsigned log_order) {
  return square_repeatedly(f, f->root, f->two_adicity - log_order);
}

bool element_has_order(const field *f, element x, unsigned log_order) {
  element one = {{1}};
  if (!log_order) return element_equal(x, one);
  return !element_is_nonzero(element_add(f, square_repeatedly(f, x, log_order - 1), one));
}
