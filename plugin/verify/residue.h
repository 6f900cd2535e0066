// The verifier's own arithmetic modulo p, on strided vectors. It takes only the modulus and the table from the field.
#ifndef ZKPOLY_PLUGIN_VERIFY_RESIDUE_H
#define ZKPOLY_PLUGIN_VERIFY_RESIDUE_H

#include <gmp.h>
#include <stddef.h>

#include "fields/field.h"

typedef mp_limb_t word;

// A residue holds x as x R mod p, with R = 2^(64 limbs).
typedef struct residues {
  unsigned limbs;
  word modulus[FIELD_MAX_LIMBS];
  word inverse;                          // 1 / p mod 2^64
  word radix_powers[3][FIELD_MAX_LIMBS]; // 1, R and R^2 mod p
} residues;

// Part k of element i is at word i * step + k * limbs. A step of 0 repeats one element.
typedef struct span {
  word *at;
  size_t step;
  unsigned degree;
} span;

void residues_init(residues *r, const field *f);
// Reduces an integer of r->limbs to 2 * FIELD_MAX_LIMBS + 1 words.
void residue_from_integer(const residues *r, word *out, const word *integer, unsigned words);

// These see only part 0, and `out` may be an operand. Operands are reduced, except that `any` may be any words.
void residues_add(const residues *r, span out, span a, span b, size_t count);
void residues_subtract(const residues *r, span out, span a, span b, size_t count);
void residues_multiply(const residues *r, span out, span any, span b, size_t count);
void residues_dot(const residues *r, word *out, span any, span b, size_t count);

// The index of the first of `count` dense integers that is not below p, or `count`.
size_t residues_find_unreduced(const residues *r, const word *integers, size_t count);

#endif
