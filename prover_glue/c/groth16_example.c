// A Groth16 quotient over BN254, h = (a b - c) / (x^n - 1), with no copy to the host between its steps.
// GMP stands in for the prover's own field arithmetic.
#include <gmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

enum { CONSTRAINTS = 1 << 10, LIMBS = 4 };

typedef uint64_t element[LIMBS];

static const zkpoly_field *field;
static mpz_t modulus;

static zkpoly_buffer polynomial(zkpoly_buffer batch, int index) {
  batch.bytes = CONSTRAINTS * sizeof(element);
  batch.data = (char *)batch.data + index * batch.bytes;
  return batch;
}

// `abc` holds the values of a, b and c on the subgroup. The result, h's coefficients, takes a's place.
// On the coset x^n - 1 is the constant shift^n - 1, and `factor` is its inverse.
static zkpoly_buffer compute_quotient(zkpoly_buffer abc, zkpoly_scalar shift, zkpoly_scalar factor) {
  zkpoly_buffer a = polynomial(abc, 0), b = polynomial(abc, 1), c = polynomial(abc, 2);
  // The product is pointwise, so the values can stay in the cheaper order.
  zkpoly_view reversed = {.order = ZKPOLY_ORDER_REVERSED};

  zkpoly_plan_desc to_coset = {
      .operation = ZKPOLY_OP_EXTEND,
      .flags = ZKPOLY_PLAN_FROM_VALUES,
      .field = field,
      .length = CONSTRAINTS,
      .batch = 3,
      .blowup = 1,
      .output = reversed,
  };
  run(to_coset, (zkpoly_execute_args){.input = abc, .output = abc, .shift = shift});

  zkpoly_plan_desc divide = {
      .operation = ZKPOLY_OP_MULTIPLY_SUBTRACT, .field = field, .length = CONSTRAINTS, .batch = 1};
  run(divide, (zkpoly_execute_args){.input = a, .second = b, .third = c, .factor = factor, .output = a});

  zkpoly_plan_desc interpolate = {
      .operation = ZKPOLY_OP_INTT, .field = field, .length = CONSTRAINTS, .batch = 1, .input = reversed};
  run(interpolate, (zkpoly_execute_args){.input = a, .output = a, .shift = shift});
  return a;
}

static void load(mpz_t number, const void *bytes) { mpz_import(number, sizeof(element), -1, 1, 0, 0, bytes); }

static void find_vanishing(mpz_t result, const mpz_t x) {
  mpz_powm_ui(result, x, CONSTRAINTS, modulus);
  mpz_sub_ui(result, result, 1);
}

// By Lagrange's formula: f(z) = (z^n - 1) / n times the sum of f(w^i) w^i / (z - w^i).
static void evaluate_values(mpz_t result, element *values, const mpz_t z) {
  mpz_t root, x, term, value;
  mpz_inits(root, x, term, value, NULL);
  element root_bytes;
  find_root(field, CONSTRAINTS, root_bytes, sizeof root_bytes);
  load(root, root_bytes);
  mpz_set_ui(x, 1);
  mpz_set_ui(result, 0);
  for (int i = 0; i < CONSTRAINTS; i++) {
    mpz_sub(term, z, x);
    mpz_mul_ui(term, term, CONSTRAINTS);
    mpz_invert(term, term, modulus);
    mpz_mul(term, term, x);
    load(value, values[i]);
    mpz_addmul(result, term, value);
    mpz_mul(x, x, root);
    mpz_mod(x, x, modulus);
  }
  find_vanishing(term, z);
  mpz_mul(result, result, term);
  mpz_clears(root, x, term, value, NULL);
}

// What the verifier's pairing checks, at the trusted setup's secret point.
static bool divides_exactly(element abc[3][CONSTRAINTS], element *h) {
  mpz_t z, a, b, c, sum, term;
  mpz_inits(z, a, b, c, sum, term, NULL);
  mpz_ui_pow_ui(z, 3, 150);
  for (int i = CONSTRAINTS; i-- > 0;) {
    load(term, h[i]);
    mpz_addmul(term, sum, z);
    mpz_mod(sum, term, modulus);
  }
  evaluate_values(a, abc[0], z);
  evaluate_values(b, abc[1], z);
  evaluate_values(c, abc[2], z);
  find_vanishing(term, z);
  mpz_addmul(c, sum, term);
  mpz_submul(c, a, b);
  bool exact = mpz_divisible_p(c, modulus);
  mpz_clears(z, a, b, c, sum, term, NULL);
  return exact;
}

int main(void) {
  example_start();
  field = make_field("bn254", 1);
  zkpoly_field_info info = describe_field(field);
  mpz_t number;
  mpz_inits(modulus, number, NULL);
  load(modulus, info.modulus);

  element factor = {0};
  load(number, info.generator);
  find_vanishing(number, number);
  mpz_invert(number, number, modulus);
  mpz_export(factor, NULL, -1, 1, 0, 0, number);

  // A satisfied constraint system: a * b = c in each row.
  static element abc[3][CONSTRAINTS], h[CONSTRAINTS];
  for (uint64_t i = 0; i < CONSTRAINTS; i++) {
    abc[0][i][0] = i * i + 1;
    abc[1][i][0] = i * i * i + 7;
    abc[2][i][0] = abc[0][i][0] * abc[1][i][0];
  }

  zkpoly_scalar shift = {info.generator, sizeof(element)};
  download(h, compute_quotient(upload(abc, sizeof abc), shift, (zkpoly_scalar){factor, sizeof factor}));

  bool exact = divides_exactly(abc, h);
  printf("groth16: h (x^n - 1) %s a b - c for %d constraints\n", exact ? "equals" : "DIFFERS FROM", CONSTRAINTS);
  mpz_clears(modulus, number, NULL);
  example_finish();
  return exact ? EXIT_SUCCESS : EXIT_FAILURE;
}
