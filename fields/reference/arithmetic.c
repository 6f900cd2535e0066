#include "fields/reference/arithmetic.h"

#include <string.h>

#define AS_INTEGER(f, x) mpz_roinit_n((mpz_t){{0}}, (x).limbs, (f)->limbs)

static number from_mpz(const mpz_t integer) {
  number x = {{0}};
  mpz_export(x.limbs, NULL, -1, sizeof(mp_limb_t), 0, 0, integer);
  return x;
}

void reference_init(reference_field *f, const char *modulus, unsigned generator, thread_pool *pool) {
  mpz_t p, radix;
  mpz_init_set_str(p, modulus, 0);
  *f = (reference_field){.limbs = (unsigned)mpz_size(p), .degree = 1, .modulus = from_mpz(p), .pool = pool};
  f->element_bytes = mpz_sizeinbase(p, 2) <= 32 ? 4 : 8 * f->limbs;
  f->two_adicity = (unsigned)mpz_scan1(p, 1);
  f->generator.limbs[0] = generator;
  while (mpz_ui_kronecker(f->generator.limbs[0], p) != -1) f->generator.limbs[0]++;
  f->table[0][0].limbs[0] = 1;

  mpz_init(radix);
  mpz_setbit(radix, 8UL * f->element_bytes);
  mpz_mod(radix, radix, p);
  f->radix = from_mpz(radix);
  f->radix_inverse = number_invert(f, f->radix);
  mpz_clears(p, radix, NULL);
}

// Long division of x^exponent.
static number monomial_remainder(const reference_field *f, unsigned exponent, const int *low_coefficients) {
  number terms[2 * ZKPOLY_MAX_DEGREE] = {0}, remainder = {{0}};
  terms[exponent].limbs[0] = 1;
  for (unsigned top = exponent; top >= f->degree; top--) {
    for (unsigned k = 0; k < f->degree; k++) {
      number product = number_from_integer(f, low_coefficients[k]);
      mp_limb_t *term = terms[top - f->degree + k].limbs;
      reference_scale(f, 1, product.limbs, product.limbs, terms[top].limbs);
      reference_subtract(f, 1, term, term, product.limbs);
    }
  }
  for (unsigned k = 0; k < f->degree; k++) mpn_copyi(remainder.limbs + k * f->limbs, terms[k].limbs, f->limbs);
  return remainder;
}

void reference_extend(reference_field *f, unsigned degree, const int *low_coefficients) {
  f->degree = degree;
  for (unsigned i = 0; i < degree; i++) {
    for (unsigned j = 0; j < degree; j++) f->table[i][j] = monomial_remainder(f, i + j, low_coefficients);
  }
}

void reference_add(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a, const mp_limb_t *b) {
  for (unsigned at = 0; at < degree * f->limbs; at += f->limbs) {
    mp_limb_t carried = mpn_add_n(out + at, a + at, b + at, f->limbs);
    mp_limb_t borrowed = mpn_sub_n(out + at, out + at, f->modulus.limbs, f->limbs);
    mpn_cnd_add_n(borrowed > carried, out + at, out + at, f->modulus.limbs, f->limbs);
  }
}

void reference_subtract(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a,
                        const mp_limb_t *b) {
  for (unsigned at = 0; at < degree * f->limbs; at += f->limbs) {
    mp_limb_t borrowed = mpn_sub_n(out + at, a + at, b + at, f->limbs);
    mpn_cnd_add_n(borrowed, out + at, out + at, f->modulus.limbs, f->limbs);
  }
}

void reference_reduce(const reference_field *f, mp_limb_t *out, const mp_limb_t *integer) {
  mp_limb_t quotient = 0;
  mpn_tdiv_qr(&quotient, out, 0, integer, f->limbs, f->modulus.limbs, f->limbs);
}

void reference_scale(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a,
                     const mp_limb_t *base) {
  mp_limb_t product[2 * REFERENCE_MAX_LIMBS], quotient[REFERENCE_MAX_LIMBS + 1];
  for (unsigned at = 0; at < degree * f->limbs; at += f->limbs) {
    mpn_mul_n(product, a + at, base, f->limbs);
    mpn_tdiv_qr(quotient, out + at, 0, product, 2L * f->limbs, f->modulus.limbs, f->limbs);
  }
}

void reference_multiply(const reference_field *f, unsigned degree, mp_limb_t *out, const mp_limb_t *a,
                        const mp_limb_t *b) {
  if (degree == 1) {
    reference_scale(f, 1, out, a, b);
    return;
  }
  number sum = {{0}};
  mp_limb_t product[REFERENCE_MAX_LIMBS], term[REFERENCE_MAX_LIMBS];
  for (unsigned pair = 0; pair < degree * degree; pair++) {
    unsigned i = pair / degree, j = pair % degree;
    if (mpn_zero_p(a + i * f->limbs, f->limbs) || mpn_zero_p(b + j * f->limbs, f->limbs)) continue;
    reference_scale(f, 1, product, a + i * f->limbs, b + j * f->limbs);
    for (unsigned at = 0; at < degree * f->limbs; at += f->limbs) {
      if (mpn_zero_p(f->table[i][j].limbs + at, f->limbs)) continue;
      reference_scale(f, 1, term, product, f->table[i][j].limbs + at);
      reference_add(f, 1, sum.limbs + at, sum.limbs + at, term);
    }
  }
  mpn_copyi(out, sum.limbs, degree * f->limbs);
}

number number_from_integer(const reference_field *f, long integer) {
  mpz_t residue;
  mpz_init_set_si(residue, integer);
  mpz_mod(residue, residue, AS_INTEGER(f, f->modulus));
  number x = from_mpz(residue);
  mpz_clear(residue);
  return x;
}

number number_from_limbs(const reference_field *f, unsigned degree, const mp_limb_t *limbs) {
  number x = {{0}};
  mpn_copyi(x.limbs, limbs, degree * f->limbs);
  return x;
}

bool number_equal(number a, number b) { return memcmp(&a, &b, sizeof a) == 0; }

number number_multiply(const reference_field *f, number a, number b) {
  reference_multiply(f, f->degree, a.limbs, a.limbs, b.limbs);
  return a;
}

// Clears the exponent.
static number raise_and_clear(const reference_field *f, number base, mpz_t exponent) {
  number result = {{1}};
  if (number_equal(base, number_from_limbs(f, 1, base.limbs))) {
    mpz_powm(exponent, AS_INTEGER(f, base), exponent, AS_INTEGER(f, f->modulus));
    result = from_mpz(exponent);
  } else {
    for (size_t bit = 0; bit < mpz_sizeinbase(exponent, 2); bit++, base = number_multiply(f, base, base)) {
      if (mpz_tstbit(exponent, bit)) result = number_multiply(f, result, base);
    }
  }
  mpz_clear(exponent);
  return result;
}

number number_power(const reference_field *f, number base, uint64_t exponent) {
  mpz_t integer;
  mpz_init_set_ui(integer, exponent);
  return raise_and_clear(f, base, integer);
}

number number_invert(const reference_field *f, number x) {
  mpz_t exponent;
  mpz_init(exponent);
  mpz_pow_ui(exponent, AS_INTEGER(f, f->modulus), f->degree);
  mpz_sub_ui(exponent, exponent, 2);
  return raise_and_clear(f, x, exponent);
}

number reference_root(const reference_field *f, uint64_t order) {
  mpz_t exponent;
  mpz_init(exponent);
  mpz_sub_ui(exponent, AS_INTEGER(f, f->modulus), 1);
  mpz_divexact_ui(exponent, exponent, order);
  return raise_and_clear(f, f->generator, exponent);
}
