// A call into GMP costs several times a one-word product, so one-word fields use the compiler's 128-bit integers.
#include "plugin/verify/residue.h"

#include <string.h>

typedef __uint128_t double_word;

void residue_from_integer(const residues *r, word *out, const word *integer, unsigned words) {
  word quotient[2 * FIELD_MAX_LIMBS + 1];
  mpn_tdiv_qr(quotient, out, 0, integer, words, r->modulus, r->limbs);
}

void residues_init(residues *r, const field *f) {
  *r = (residues){.limbs = f->limbs, .inverse = 1};
  memcpy(r->modulus, f->modulus.limb, sizeof r->modulus);
  // The odd residues modulo 2^64 have exponent 2^62, so the inverse is p^(2^62 - 1).
  for (unsigned bit = 0; bit < 62; bit++) r->inverse *= r->inverse * r->modulus[0];
  for (unsigned exponent = 0; exponent < 3; exponent++) {
    word power[2 * FIELD_MAX_LIMBS + 1] = {0};
    power[exponent * r->limbs] = 1;
    residue_from_integer(r, r->radix_powers[exponent], power, 2 * r->limbs + 1);
  }
}

static word subtract_word(word a, word b, word modulus) { return a - b + (modulus & -(word)(a < b)); }

static void add_limbs(const residues *r, word *out, const word *a, const word *b) {
  if (mpn_add_n(out, a, b, r->limbs) || mpn_cmp(out, r->modulus, r->limbs) >= 0)
    mpn_sub_n(out, out, r->modulus, r->limbs);
}

void residues_add(const residues *r, span out, span a, span b, size_t count) {
  word modulus = r->modulus[0];
  if (r->limbs > 1) {
    for (size_t i = 0; i < count; i++) add_limbs(r, out.at + i * out.step, a.at + i * a.step, b.at + i * b.step);
    return;
  }
  for (size_t i = 0; i < count; i++)
    out.at[i * out.step] = subtract_word(a.at[i * a.step], modulus - b.at[i * b.step], modulus);
}

void residues_subtract(const residues *r, span out, span a, span b, size_t count) {
  word modulus = r->modulus[0];
  if (r->limbs > 1) {
    for (size_t i = 0; i < count; i++) {
      word *difference = out.at + i * out.step;
      word borrow = mpn_sub_n(difference, a.at + i * a.step, b.at + i * b.step, r->limbs);
      mpn_cnd_add_n(borrow, difference, difference, r->modulus, r->limbs);
    }
    return;
  }
  for (size_t i = 0; i < count; i++) out.at[i * out.step] = subtract_word(a.at[i * a.step], b.at[i * b.step], modulus);
}

// Montgomery's product. Each cleared word keeps the carry that belongs `limbs` words higher.
static void multiply_limbs(const residues *r, word *out, const word *a, const word *b) {
  word product[2 * FIELD_MAX_LIMBS];
  mpn_mul_n(product, a, b, r->limbs);
  for (unsigned k = 0; k < r->limbs; k++)
    product[k] = mpn_addmul_1(product + k, r->modulus, r->limbs, -(product[k] * r->inverse));
  add_limbs(r, out, product, product + r->limbs);
}

void residues_multiply(const residues *r, span out, span any, span b, size_t count) {
  if (r->limbs > 1) {
    for (size_t i = 0; i < count; i++)
      multiply_limbs(r, out.at + i * out.step, any.at + i * any.step, b.at + i * b.step);
    return;
  }
  word modulus = r->modulus[0], inverse = r->inverse;
  for (size_t i = 0; i < count; i++) {
    double_word product = (double_word)any.at[i * any.step] * b.at[i * b.step];
    double_word multiple = (double_word)((word)product * inverse) * modulus;
    out.at[i * out.step] = subtract_word((word)(product >> 64), (word)(multiple >> 64), modulus);
  }
}

static void sum_word_products(word *sum, span a, span b, size_t count) {
  double_word low = 0;
  word high = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    double_word product = (double_word)a.at[i * a.step] * b.at[i * b.step];
    low += product;
    high += low < product;
  }
  sum[0] = (word)low;
  sum[1] = (word)(low >> 64);
  sum[2] = high;
}

static void sum_limb_products(word *sum, span a, span b, size_t count, unsigned limbs) {
  word product[2 * FIELD_MAX_LIMBS];
  for (size_t i = 0; i < count; i++) {
    mpn_mul_n(product, a.at + i * a.step, b.at + i * b.step, limbs);
    sum[2 * limbs] += mpn_add_n(sum, sum, product, 2 * limbs);
  }
}

void residues_dot(const residues *r, word *out, span any, span b, size_t count) {
  // The unreduced sum has three digits in base R, and each is brought down by its own power of R.
  word digits[3 * FIELD_MAX_LIMBS] = {0};
  if (r->limbs == 1) {
    sum_word_products(digits, any, b, count);
  } else {
    sum_limb_products(digits, any, b, count, r->limbs);
  }
  span digit = {digits, r->limbs, 1};
  residues_multiply(r, digit, digit, (span){(word *)r->radix_powers, FIELD_MAX_LIMBS, 1}, 3);
  residues_add(r, (span){digits, 0, 1}, (span){digits, 0, 1}, (span){digits + r->limbs, r->limbs, 1}, 2);
  memcpy(out, digits, r->limbs * sizeof(word));
}

size_t residues_find_unreduced(const residues *r, const word *integers, size_t count) {
  size_t limbs = r->limbs;
  word top = r->modulus[limbs - 1];
  for (size_t i = 0; i < count; i++) {
    const word *integer = integers + i * limbs;
    if (integer[limbs - 1] >= top && mpn_cmp(integer, r->modulus, r->limbs) >= 0) return i;
  }
  return count;
}
