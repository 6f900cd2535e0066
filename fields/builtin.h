// The fields that have names.
#ifndef ZKPOLY_FIELDS_BUILTIN_H
#define ZKPOLY_FIELDS_BUILTIN_H

#include "fields/field.h"

typedef struct builtin_field {
  const char *name;
  element modulus;
  unsigned generator;
  // By degree, the low coefficients of Plonky3's monic polynomial. All are zero where it has none.
  int polynomial[ZKPOLY_MAX_DEGREE + 1][ZKPOLY_MAX_DEGREE];
  // Where Plonky3's quartic extension is a tower instead, part k of e_i e_j.
  int quartic_table[4][4][4];
} builtin_field;

// Null if there is none.
const builtin_field *builtin_with_name(const char *name);
const builtin_field *builtin_with_modulus(element modulus);

#endif
