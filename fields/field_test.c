#include "fields/field.h"

#include <cmocka.h>
#include <gmp.h>
#include <string.h>

#define INTEGER(x) ((mpz_srcptr)mpz_roinit_n((mpz_t){{0}}, (x).limb, FIELD_MAX_LIMBS))

static field f;
static zkpoly_error error;

static zkpoly_status init_modulus(const char *text) {
  uint8_t bytes[ZKPOLY_MAX_ELEMENT_BYTES] = {0};
  mpz_t modulus;
  mpz_init_set_str(modulus, text, 0);
  mpz_export(bytes, NULL, -1, 1, 0, 0, modulus);
  mpz_clear(modulus);
  return field_init(&f, &(zkpoly_field_desc){.modulus = {bytes, sizeof bytes}}, &error);
}

static void assert_element(element actual, mpz_t expected) {
  mpz_mod(expected, expected, INTEGER(f.modulus));
  assert_int_equal(mpz_cmp(INTEGER(actual), expected), 0);
}

// The largest root of each field, as Plonky3 and arkworks publish it.
static void builtin_fields_have_the_published_roots(void **state) {
  (void)state;
  static const char *const roots[][2] = {
      {"BabyBear", "440564289"},
      {"koalabear", "1791270792"},
      {"GOLDILOCKS", "1753635133440165772"},
      {"bn254", "19103219067921713944291392827692070036145651957329286315305642004821462161904"},
      {"BLS12-381", "10238227357739495823651030575849232062558860180284477541189508159991286009131"},
      {"bls12_377", "8065159656716812877374967518403273466521432693661810619979959746626482506078"},
      {"pallas", "20761624379169977859705911634190121761503565370703356079647768903521299517535"},
      {"vesta", "19814229590243028906643993866117402072516588566294623396325693409366934201135"},
      {"stark252", "145784604816374866144131285430889962727208297722245411306711449302875041684"},
      {"bw6_761",
       "3286357854725450502960126193986832566977050893937512246290474576635225681258577338213493640434454732"
       "3199885654433"}};
  for (unsigned index = 0; index < sizeof roots / sizeof roots[0]; index++) {
    assert_int_equal(field_init(&f, &(zkpoly_field_desc){.name = roots[index][0]}, &error), ZKPOLY_OK);
    assert_string_equal(f.name, field_builtin_name(index));
    assert_true(mpz_probab_prime_p(INTEGER(f.modulus), 30));
    mpz_t root;
    mpz_init_set_str(root, roots[index][1], 10);
    assert_element(f.root, root);
    mpz_clear(root);
    assert_true(element_has_order(&f, field_root(&f, 5), 5));
    assert_false(element_has_order(&f, field_root(&f, 5), 4) || element_has_order(&f, field_root(&f, 5), 6));
    assert_int_equal(f.negated_inverse * f.modulus.limb[0], UINT64_MAX);
  }
}

static void compare_arithmetic(gmp_randstate_t random) {
  mpz_t stored, expected;
  mpz_inits(stored, expected, NULL);
  element a = {{0}};
  for (unsigned round = 0; round < 500; round++) {
    element bytes = {{0}}, written = {{0}};
    mpz_rrandomb(stored, random, 8 * f.element_bytes - round % 16);
    mpz_export(bytes.limb, NULL, -1, 8, 0, 0, stored);
    element b = element_load(&f, bytes.limb);
    element_store(&f, written.limb, b);
    assert_element(written, stored);
    mpz_mul_2exp(expected, INTEGER(b), 8UL * f.element_bytes);
    assert_element(written, expected);
    mpz_add(expected, INTEGER(a), INTEGER(b));
    assert_element(element_add(&f, a, b), expected);
    mpz_sub(expected, INTEGER(a), INTEGER(b));
    assert_element(element_subtract(&f, a, b), expected);
    mpz_mul(expected, INTEGER(a), INTEGER(b));
    assert_element(element_multiply(&f, a, b), expected);
    mpz_powm_ui(expected, INTEGER(a), bytes.limb[0], INTEGER(f.modulus));
    assert_element(element_power(&f, a, bytes.limb[0]), expected);
    mpz_mul_2exp(expected, INTEGER(a), round);
    assert_element(element_shift(&f, a, round), expected);
    if (!mpz_invert(expected, INTEGER(a), INTEGER(f.modulus))) mpz_set_ui(expected, 0);
    assert_element(element_invert(&f, a), expected);
    a = round % 5 ? b : element_from_integer(&f, round / 5);
  }
  mpz_clears(stored, expected, NULL);
}

static void arithmetic_agrees_with_mpz(void **state) {
  (void)state;
  gmp_randstate_t random;
  gmp_randinit_default(random);
  for (unsigned index = 0; field_builtin_name(index); index++) {
    zkpoly_field_desc desc = {.name = field_builtin_name(index), .form = ZKPOLY_FORM_MONTGOMERY};
    assert_int_equal(field_init(&f, &desc, &error), ZKPOLY_OK);
    compare_arithmetic(random);
  }
  mpz_t prime;
  mpz_init(prime);
  static const unsigned sizes[] = {32, 64, 65, 128, 191, 449, 768};
  for (unsigned index = 0; index < sizeof sizes / sizeof *sizes; index++) {
    const unsigned bits = sizes[index];
    element modulus = {{0}};
    mpz_urandomb(prime, random, bits - 2);
    mpz_setbit(prime, bits - 1);
    mpz_nextprime(prime, prime);
    mpz_export(modulus.limb, NULL, -1, 8, 0, 0, prime);
    zkpoly_field_desc desc = {.modulus = {&modulus, sizeof modulus}, .form = ZKPOLY_FORM_MONTGOMERY};
    assert_int_equal(field_init(&f, &desc, &error), ZKPOLY_OK);
    assert_int_equal(f.bits, bits);
    compare_arithmetic(random);
  }
  mpz_clear(prime);
  gmp_randclear(random);
}

static void small_moduli_are_accepted_exactly_when_odd_primes(void **state) {
  (void)state;
  for (mp_limb_t modulus = 0; modulus < 3000; modulus++) {
    zkpoly_status status = field_init(&f, &(zkpoly_field_desc){.modulus = {&modulus, sizeof modulus}}, &error);
    element integer = {{modulus}};
    assert_int_equal(status, modulus > 2 && mpz_probab_prime_p(INTEGER(integer), 30) ? ZKPOLY_OK : ZKPOLY_BAD_FIELD);
    if (status != ZKPOLY_OK) continue;
    assert_true(element_has_order(&f, f.root, f.two_adicity));
    for (long x = 1; x <= (long)f.generator.limb[0]; x++) {
      assert_int_equal(mpz_si_kronecker(x, INTEGER(integer)), x == (long)f.generator.limb[0] ? -1 : 1);
    }
  }
}

static void moduli_take_their_width_or_are_refused(void **state) {
  (void)state;
  assert_int_equal(init_modulus("0xffffffff00000001"), ZKPOLY_OK);
  assert_string_equal(f.name, "goldilocks");
  assert_int_equal(f.width, WIDTH_GOLDILOCKS);
  assert_int_equal(init_modulus("0x1fffffffffffffff"), ZKPOLY_OK);
  assert_int_equal(f.width, WIDTH_64);
  assert_int_equal(init_modulus("0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed"), ZKPOLY_OK);
  assert_int_equal(f.width, WIDTH_256);
  assert_int_equal(init_modulus("0x7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffeb"),
                   ZKPOLY_BAD_FIELD);
  assert_int_equal(init_modulus("3825123056546413051"), ZKPOLY_BAD_FIELD); // passes every base below 37
  assert_int_equal(init_modulus("0xc0000001"), ZKPOLY_OK);
  assert_true(f.width == WIDTH_FULL_32 && f.element_bytes == 4);
  assert_int_equal(init_modulus("0xffffffffffffffc5"), ZKPOLY_OK);
  assert_int_equal(f.width, WIDTH_FULL_64);
  assert_int_equal(init_modulus("0x7fffffffffffffffffffffffffffffff"), ZKPOLY_OK);
  assert_true(f.width == WIDTH_LIMBS && f.element_bytes == 16 && !field_is_full(&f));
  assert_int_equal(init_modulus("0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f"), ZKPOLY_OK);
  assert_true(f.width == WIDTH_LIMBS && f.element_bytes == 32 && field_is_full(&f));
  assert_int_equal(init_modulus("3317044064679887385961981"), ZKPOLY_BAD_FIELD); // passes every base up to 41
  const uint8_t too_long[ZKPOLY_MAX_ELEMENT_BYTES + 1] = {3, [ZKPOLY_MAX_ELEMENT_BYTES] = 1};
  assert_int_equal(field_init(&f, &(zkpoly_field_desc){.modulus = {too_long, sizeof too_long}}, &error),
                   ZKPOLY_BAD_SCALAR);
  assert_non_null(strstr(error.message, "768 bits"));
  assert_int_equal(field_init(&f, &(zkpoly_field_desc){.name = "bn25"}, &error), ZKPOLY_BAD_FIELD);
  assert_non_null(strstr(error.message, "bw6_761"));
}

// Gauss's count of the monic irreducible polynomials of degrees 2 to 6 modulo 3.
static void exactly_the_irreducible_polynomials_are_accepted(void **state) {
  (void)state;
  static const unsigned irreducible[] = {[2] = 3, 8, 18, 48, 116};
  uint32_t modulus = 3;
  for (unsigned degree = 2, total = 9; degree <= 6; degree++, total *= 3) {
    unsigned accepted = 0;
    for (unsigned code = 0; code < total; code++) {
      uint32_t low[ZKPOLY_MAX_DEGREE];
      for (unsigned k = 0, rest = code; k < degree; k++, rest /= 3) low[k] = rest % 3;
      zkpoly_field_desc desc = {.modulus = {&modulus, 4}, .degree = degree, .polynomial = {low, 4UL * degree}};
      accepted += field_init(&f, &desc, &error) == ZKPOLY_OK;
    }
    assert_int_equal(accepted, irreducible[degree]);
    assert_non_null(strstr(error.message, "reducible"));
  }
}

static void builtin_polynomials_are_plonky3s(void **state) {
  (void)state;
  static const struct {
    const char *name;
    uint64_t degree, top_power[3];
  } known[] = {{"babybear", 4, {11}},
               {"babybear", 5, {2}},
               {"babybear", 8, {11}},
               {"koalabear", 4, {3}},
               {"koalabear", 5, {1, 0, 0x7f000000}},
               {"koalabear", 8, {3}},
               {"goldilocks", 2, {7}},
               {"goldilocks", 3, {1, 1}},
               {"goldilocks", 5, {3}}};
  const extended x = {{[1] = {{1}}}};
  for (unsigned index = 0; index < sizeof known / sizeof known[0]; index++) {
    zkpoly_field_desc desc = {.name = known[index].name, .degree = known[index].degree};
    assert_int_equal(field_init(&f, &desc, &error), ZKPOLY_OK);
    extended top = extended_power(&f, &x, f.degree), conjugate = extended_power(&f, &x, f.modulus.limb[0]);
    for (unsigned k = 0; k < f.degree; k++)
      assert_int_equal(top.part[k].limb[0], k < 3 ? known[index].top_power[k] : 0);
    assert_memory_equal(&conjugate, &f.frobenius[1], sizeof conjugate);
  }
  assert_int_equal(field_init(&f, &(zkpoly_field_desc){.name = "bn254", .degree = 2}, &error), ZKPOLY_BAD_FIELD);
}

static void tables_that_break_a_law_are_refused(void **state) {
  (void)state;
  const uint32_t cube_root_of_two[3][3][3] = {
      {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {{0, 1, 0}, {0, 0, 1}, {2, 0, 0}}, {{0, 0, 1}, {2, 0, 0}, {0, 2, 0}}};
  static const struct {
    unsigned i, j;
    const char *complaint;
  } faults[] = {{0, 0, "e_0 must be 1"}, {1, 2, "commutative"}, {2, 2, "associative"}};
  uint32_t modulus = 7, table[3][3][3];
  zkpoly_field_desc desc = {.modulus = {&modulus, 4}, .degree = 3, .table = {table, sizeof table}};
  for (unsigned index = 0; index < 3; index++) {
    memcpy(table, cube_root_of_two, sizeof table);
    assert_int_equal(field_init(&f, &desc, &error), ZKPOLY_OK);
    table[faults[index].i][faults[index].j][0]++;
    assert_int_equal(field_init(&f, &desc, &error), ZKPOLY_BAD_FIELD);
    assert_non_null(strstr(error.message, faults[index].complaint));
  }
  desc.table.data = cube_root_of_two;
  modulus = 5; // where 2 is a cube
  assert_int_equal(field_init(&f, &desc, &error), ZKPOLY_BAD_FIELD);
  assert_non_null(strstr(error.message, "zero divisors"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(builtin_fields_have_the_published_roots),
      cmocka_unit_test(arithmetic_agrees_with_mpz),
      cmocka_unit_test(small_moduli_are_accepted_exactly_when_odd_primes),
      cmocka_unit_test(moduli_take_their_width_or_are_refused),
      cmocka_unit_test(exactly_the_irreducible_polynomials_are_accepted),
      cmocka_unit_test(builtin_polynomials_are_plonky3s),
      cmocka_unit_test(tables_that_break_a_law_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
