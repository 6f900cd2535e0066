// The reference's fast paths against their definitions.
#include <cmocka.h>
#include <stdlib.h>

#include "fields/reference/polynomials.h"

static reference_field f;

static batch counting_batch(uint64_t rows, uint64_t columns, unsigned degree) {
  batch b = batch_create(&f, rows, columns, degree);
  for (uint64_t i = 0; i < rows * columns * degree; i++) b.limbs[i] = i * i * i + 5;
  return b;
}

static void assert_holds(const batch *b, uint64_t row, uint64_t column, number expected) {
  assert_true(number_equal(number_from_limbs(&f, b->degree, batch_at(b, row, column)), expected));
}

static void the_field_is_plonky3s_quartic_babybear(void **state) {
  (void)state;
  assert_int_equal(reference_root(&f, 4).limbs[0], 1728404513);
  assert_int_equal(f.radix.limbs[0], 0x0ffffffe);
  assert_true(number_equal(number_power(&f, (number){{0, 1}}, 4), (number){{11}}));
}

static void values_are_horners(void **state) {
  (void)state;
  batch coefficients = counting_batch(37, 3, 1);
  number shift = {{3, 1, 4, 1}};
  for (uint64_t size = 1; size <= 64; size *= 2) {
    number root = reference_root(&f, size), x = shift;
    batch values = reference_values(&f, &coefficients, size, root, shift, f.degree);
    for (uint64_t i = 0; i < size; i++, x = number_multiply(&f, x, root)) {
      for (uint64_t b = 0; b < 3; b++) assert_holds(&values, i, b, reference_horner(&f, &coefficients, b, x));
    }
    free(values.limbs);
  }
  free(coefficients.limbs);
}

static void coefficients_interpolate(void **state) {
  (void)state;
  number root = reference_root(&f, 16), x = f.generator;
  batch values = counting_batch(16, 1, 1), coefficients = reference_coefficients(&f, &values, root, x);
  for (uint64_t i = 0; i < 16; i++, x = number_multiply(&f, x, root))
    assert_holds(&values, i, 0, reference_horner(&f, &coefficients, 0, x));
  free(values.limbs);
  free(coefficients.limbs);
}

// With f_0 = 0 and f_1 = X^2, the quotient is challenge (x + point).
static void the_quotient_of_a_square_is_linear(void **state) {
  (void)state;
  number root = reference_root(&f, 8), x = f.generator, point = {{2, 7, 1, 8}}, challenge = {{1, 6, 1, 8}};
  batch coefficients = batch_create(&f, 3, 2, 1), openings = batch_create(&f, 1, 2, f.degree);
  batch_at(&coefficients, 2, 1)[0] = 1;
  reference_multiply(&f, f.degree, batch_at(&openings, 0, 1), point.limbs, point.limbs);
  batch values = reference_values(&f, &coefficients, 8, root, x, 1);
  batch quotient = reference_quotient(&f, &values, &openings, root, x, point, challenge);
  for (uint64_t i = 0; i < 8; i++, x = number_multiply(&f, x, root)) {
    number sum = x;
    reference_add(&f, f.degree, sum.limbs, sum.limbs, point.limbs);
    assert_holds(&quotient, i, 0, number_multiply(&f, challenge, sum));
  }
  free(coefficients.limbs);
  free(openings.limbs);
  free(values.limbs);
  free(quotient.limbs);
}

int main(void) {
  thread_pool *pool = NULL;
  if (pool_create(1, &pool, NULL) != ZKPOLY_OK) return 1;
  reference_init(&f, "0x78000001", 31, pool);
  reference_extend(&f, 4, (const int[]){-11, 0, 0, 0});
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_field_is_plonky3s_quartic_babybear),
      cmocka_unit_test(values_are_horners),
      cmocka_unit_test(coefficients_interpolate),
      cmocka_unit_test(the_quotient_of_a_square_is_linear),
  };
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  pool_destroy(pool);
  return failed;
}
