// Turns a descriptor into a field.
#include "fields/field.h"

#include <gmp.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fields/builtin.h"
#include "fields/element.h"
#include "fields/extension.h"
#include "support/bits.h"
#include "support/failure.h"

#define GOLDILOCKS_MODULUS 0xffffffff00000001

enum { SMALL_BASE_LIMIT = 37, SCATTERED_BASES = 40 };

typedef struct hex_text {
  char text[FIELD_MAX_LIMBS * 16 + 3];
} hex_text;

static hex_text modulus_text(const field *f) {
  hex_text hex;
  int used = snprintf(hex.text, sizeof hex.text, "0x%" PRIx64, f->modulus.limb[f->limbs - 1]);
  for (unsigned limb = f->limbs - 1; limb--;) {
    used += snprintf(hex.text + used, sizeof hex.text - (size_t)used, "%016" PRIx64, f->modulus.limb[limb]);
  }
  return hex;
}

static zkpoly_status refuse_name(const char *name, zkpoly_error *error) {
  char known[sizeof error->message / 2] = "";
  for (unsigned index = 0; field_builtin_name(index); index++) {
    size_t used = strlen(known);
    (void)snprintf(known + used, sizeof known - used, " %s", field_builtin_name(index));
  }
  return FAIL(error, ZKPOLY_BAD_FIELD, "name is \"%.64s\", but the built-in fields are:%s", name, known);
}

static zkpoly_status read_modulus(zkpoly_scalar given, element *modulus, zkpoly_error *error) {
  if (!given.data) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "modulus has %" PRIu64 " bytes but null data", given.bytes);
  if (given.bytes > ZKPOLY_MAX_ELEMENT_BYTES) {
    return FAIL(error, ZKPOLY_BAD_SCALAR, "modulus has %" PRIu64 " bytes, but the limit is %d (%d bits)", given.bytes,
                ZKPOLY_MAX_ELEMENT_BYTES, 8 * ZKPOLY_MAX_ELEMENT_BYTES);
  }
  memcpy(modulus->limb, given.data, given.bytes);
  return ZKPOLY_OK;
}

static zkpoly_status choose_modulus(field *f, const zkpoly_field_desc *desc, zkpoly_error *error) {
  bool has_modulus = desc->modulus.data || desc->modulus.bytes;
  if (desc->name && has_modulus) return FAIL(error, ZKPOLY_BAD_OPTION, "name and modulus are both set; give one");
  if (has_modulus) return read_modulus(desc->modulus, &f->modulus, error);
  if (!desc->name) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "name and modulus are both null; give one");
  const builtin_field *builtin = builtin_with_name(desc->name);
  if (!builtin) return refuse_name(desc->name, error);
  f->modulus = builtin->modulus;
  return ZKPOLY_OK;
}

static field_width width_of(const field *f) {
  const bool full = field_is_full(f);
  if (f->element_bytes == 4) return full ? WIDTH_FULL_32 : WIDTH_31;
  if (f->limbs == 1 && f->modulus.limb[0] == GOLDILOCKS_MODULUS) return WIDTH_GOLDILOCKS;
  if (f->limbs == 1) return full ? WIDTH_FULL_64 : WIDTH_64;
  if (f->limbs == 4 && !full) return WIDTH_256;
  return f->limbs == 6 && !full ? WIDTH_384 : WIDTH_LIMBS;
}

static zkpoly_status measure_modulus(field *f, zkpoly_error *error) {
  f->limbs = FIELD_MAX_LIMBS;
  while (f->limbs > 1 && !f->modulus.limb[f->limbs - 1]) f->limbs--;
  f->bits = 64 * (f->limbs - 1) + floor_log2(f->modulus.limb[f->limbs - 1]) + 1;
  if (f->bits < 2 || !element_bit(&f->modulus, 0)) {
    return FAIL(error, ZKPOLY_BAD_FIELD, "modulus is %s, which is not an odd prime", modulus_text(f).text);
  }
  f->two_adicity = (unsigned)mpn_scan1(f->modulus.limb, 1);
  f->element_bytes = f->bits <= 32 ? 4 : 8 * f->limbs;
  f->width = width_of(f);
  return ZKPOLY_OK;
}

static bool is_minus_one(const field *f, element x) { return element_has_order(f, x, 1); }

static bool passes_miller_rabin(const field *f, element base) {
  if (!element_is_nonzero(base)) return true;
  element x = element_power_of_modulus(f, base, f->two_adicity);
  if (element_has_order(f, x, 0)) return true;
  for (unsigned round = 0; round < f->two_adicity; round++, x = element_multiply(f, x, x)) {
    if (is_minus_one(f, x)) return true;
  }
  return false;
}

// The small bases decide every modulus below 2^64. Larger composites can be built to pass any fixed bases, so the rest
// depend on the modulus. GMP's own test is for mpz, which allocates.
static bool modulus_is_prime(const field *f) {
  for (unsigned base = 2; base <= SMALL_BASE_LIMIT; base++) {
    if (!passes_miller_rabin(f, element_from_integer(f, base))) return false;
  }
  element base = {{2}};
  for (unsigned round = 0; f->limbs > 1 && round < SCATTERED_BASES; round++) {
    base = element_add(f, element_power(f, base, f->bits + 1), (element){{1}});
    if (!passes_miller_rabin(f, base)) return false;
  }
  return true;
}

static element least_non_residue(const field *f) {
  element candidate = {{2}};
  while (!is_minus_one(f, element_power_of_modulus(f, candidate, 1))) candidate.limb[0]++;
  return candidate;
}

// Newton's iteration. An odd number is its own inverse to three bits, and each step doubles that.
static uint64_t negated_word_inverse(uint64_t odd) {
  uint64_t inverse = odd;
  while (inverse * odd != 1) inverse *= 2 - inverse * odd;
  return -inverse;
}

zkpoly_status field_init(field *f, const zkpoly_field_desc *desc, zkpoly_error *error) {
  memset(f, 0, sizeof *f);
  if (desc->form > ZKPOLY_FORM_MONTGOMERY) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "form is %u, but must be PLAIN (0) or MONTGOMERY (1)", desc->form);
  }
  f->montgomery = desc->form == ZKPOLY_FORM_MONTGOMERY;
  TRY(choose_modulus(f, desc, error));
  TRY(measure_modulus(f, error));

  const builtin_field *builtin = builtin_with_modulus(f->modulus);
  if (!builtin && !modulus_is_prime(f)) {
    return FAIL(error, ZKPOLY_BAD_FIELD, "modulus is %s, which is not prime", modulus_text(f).text);
  }
  f->name = builtin ? builtin->name : NULL;
  f->generator = builtin ? element_from_integer(f, builtin->generator) : least_non_residue(f);
  f->root = element_power_of_modulus(f, f->generator, f->two_adicity);
  f->radix = element_shift(f, (element){{1}}, 8 * f->element_bytes);
  f->radix_inverse = element_invert(f, f->radix);
  f->negated_inverse = negated_word_inverse(f->modulus.limb[0]);
  return extension_init(f, builtin, desc, error);
}
