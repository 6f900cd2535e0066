// ntt, lde and eval against Horner's rule on GMP's integers.
#include <cmocka.h>
#include <gmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "support/bits.h"
#include "tools/cli/command_runner.h"

enum { LENGTH = 16, BATCH = 3, BLOWUP = 4, MAX_BYTES = LENGTH * BLOWUP * BATCH * 32 };

typedef struct test_field {
  const char *option, *modulus;
  unsigned generator;
  size_t bytes;
} test_field;

static const test_field fields[] = {
    {"--field babybear", "0x78000001", 31, 4},
    {"--field Goldilocks", "0xffffffff00000001", 7, 8},
    {"--field BLS12-381", "0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001", 7, 32},
    {"--modulus 998244353", "998244353", 3, 4},
    {"--backend cpu --modulus 340282366920938463463374557953744961537", "340282366920938463463374557953744961537", 3,
     16},
};
static const test_field *const babybear = &fields[0];

typedef struct matrix {
  size_t bytes;
  uint8_t data[MAX_BYTES];
} matrix;

typedef struct arrangement {
  const test_field *field;
  bool interleaved, reversed;
} arrangement;

static void put(matrix *to, arrangement how, size_t length, size_t polynomial, size_t index, const mpz_t value) {
  size_t position = how.reversed ? reverse_bits(index, floor_log2(length)) : index;
  size_t place = how.interleaved ? position * BATCH + polynomial : polynomial * length + position;
  mpz_export(to->data + place * how.field->bytes, NULL, -1, 1, 0, 0, value);
  to->bytes = length * BATCH * how.field->bytes;
}

static void find_coefficient(mpz_t value, const mpz_t modulus, size_t polynomial, size_t index) {
  mpz_set_ui(value, 1000 * polynomial + index + 2);
  mpz_powm_ui(value, value, 101, modulus);
}

static void horner(mpz_t sum, const mpz_t modulus, size_t length, size_t polynomial, const mpz_t x) {
  mpz_t term;
  mpz_init(term);
  mpz_set_ui(sum, 0);
  for (size_t i = length; i-- > 0;) {
    find_coefficient(term, modulus, polynomial, i);
    mpz_addmul(term, sum, x);
    mpz_mod(sum, term, modulus);
  }
  mpz_clear(term);
}

static matrix coefficients(arrangement how, size_t length) {
  matrix result = {0};
  mpz_t modulus, value;
  mpz_init_set_str(modulus, how.field->modulus, 0);
  mpz_init(value);
  for (size_t i = 0; i < length * BATCH; i++) {
    find_coefficient(value, modulus, i / length, i % length);
    put(&result, how, length, i / length, i % length, value);
  }
  mpz_clears(modulus, value, NULL);
  return result;
}

// The default root of this order, raised to `power`.
static void find_root(mpz_t root, const test_field *field, size_t order, unsigned power) {
  mpz_t modulus, exponent;
  mpz_init_set_str(modulus, field->modulus, 0);
  mpz_init(exponent);
  mpz_fdiv_q_ui(exponent, modulus, order);
  mpz_mul_ui(exponent, exponent, power);
  mpz_set_ui(root, field->generator);
  mpz_powm(root, root, exponent, modulus);
  mpz_clears(modulus, exponent, NULL);
}

static matrix values(arrangement how, size_t length, unsigned shift, unsigned root_power) {
  matrix result = {0};
  mpz_t modulus, root, x, value;
  mpz_init_set_str(modulus, how.field->modulus, 0);
  mpz_init_set_ui(x, shift);
  mpz_inits(root, value, NULL);
  find_root(root, how.field, length, root_power);
  for (size_t i = 0; i < length; i++) {
    for (size_t polynomial = 0; polynomial < BATCH; polynomial++) {
      horner(value, modulus, LENGTH, polynomial, x);
      put(&result, how, length, polynomial, i, value);
    }
    mpz_mul(x, x, root);
    mpz_mod(x, x, modulus);
  }
  mpz_clears(modulus, root, x, value, NULL);
  return result;
}

static void expect(const matrix *input, const matrix *output, const char *verb, const char *options) {
  write_file("in", input->data, input->bytes);
  const outcome *result = run_command(0, "%s %s in out", verb, options);
  assert_string_equal(result->out, "");
  assert_string_equal(result->err, "");
  assert_file_equal("out", output->data, output->bytes);
}

// Each field takes every order. Across the fields, each order meets both layouts and both kinds of root.
typedef struct variant {
  arrangement in, out;
  unsigned shift, root_power;
  char options[256];
} variant;

enum { VARIANTS = 4 * sizeof fields / sizeof *fields };

static variant choose_variant(unsigned number, size_t root_order) {
  const test_field *field = &fields[number / 4];
  bool interleaved = (number + number / 4) % 2, plain = (number + number / 8) % 2;
  variant v = {
      {field, interleaved, number / 2 % 2}, {field, interleaved, number % 2}, plain ? 1 : 10, plain ? 1 : 5, ""};
  int used = snprintf(v.options, sizeof v.options, "%s --batch %d --order %c%c --layout %s", field->option, BATCH,
                      "nr"[v.in.reversed], "nr"[v.out.reversed], interleaved ? "interleaved" : "contiguous");
  if (plain) return v;
  mpz_t root;
  mpz_init(root);
  find_root(root, field, root_order, v.root_power);
  // A leading zero is not octal.
  gmp_snprintf(v.options + used, sizeof v.options - (size_t)used, " --shift 010 --root %#Zx --verify", root);
  mpz_clear(root);
  return v;
}

static void test_ntt_and_its_inverse(void **state) {
  (void)state;
  for (unsigned number = 0; number < VARIANTS; number++) {
    variant v = choose_variant(number, LENGTH);
    matrix input = coefficients(v.in, LENGTH), output = values(v.out, LENGTH, v.shift, v.root_power);
    expect(&input, &output, "ntt", v.options);
    input = values(v.in, LENGTH, v.shift, v.root_power);
    output = coefficients(v.out, LENGTH);
    expect(&input, &output, "ntt --inverse", v.options);
  }
}

static void test_lde(void **state) {
  (void)state;
  for (unsigned number = 0; number < VARIANTS; number++) {
    variant v = choose_variant(number, LENGTH * BLOWUP);
    matrix input = values(v.in, LENGTH, 1, v.root_power),
           output = values(v.out, LENGTH * BLOWUP, v.shift, v.root_power);
    expect(&input, &output, "lde --blowup 4", v.options);
  }
}

// Writes the points, among them 0 and members of both domains, and returns the results.
static matrix evaluations(const test_field *field, size_t length) {
  static const unsigned points[] = {0, 1, 10, 123456789, 2};
  const size_t count = sizeof points / sizeof *points;
  matrix file = {.bytes = count * field->bytes}, result = {0};
  mpz_t modulus, x, value;
  mpz_init_set_str(modulus, field->modulus, 0);
  mpz_inits(x, value, NULL);
  for (size_t i = 0; i < count * BATCH; i++) {
    memcpy(file.data + i % count * field->bytes, &points[i % count], sizeof *points);
    mpz_set_ui(x, points[i % count]);
    horner(value, modulus, length, i / count, x);
    put(&result, (arrangement){.field = field}, count, i / count, i % count, value);
  }
  mpz_clears(modulus, x, value, NULL);
  write_file("points", file.data, file.bytes);
  return result;
}

static void test_eval_of_any_length(void **state) {
  (void)state;
  for (unsigned i = 0; i < sizeof fields / sizeof *fields; i++) {
    matrix input = coefficients((arrangement){&fields[i], .interleaved = true}, 13),
           output = evaluations(&fields[i], 13);
    expect(&input, &output, "eval --points points --batch 3 --layout interleaved", fields[i].option);
  }
}

static void test_eval_from_what_ntt_outputs(void **state) {
  (void)state;
  for (unsigned number = 0; number < VARIANTS; number++) {
    variant v = choose_variant(number, LENGTH);
    matrix input = values(v.out, LENGTH, v.shift, v.root_power), output = evaluations(v.out.field, LENGTH);
    expect(&input, &output, "eval --points points --from-values", v.options);
  }
}

// Modulo x^4 - 11, f(x) folds to 1 + 5 * 11, 2 + 6 * 11, 3, 4, and f(x^2) to 1 + 3 * 11 + 5 * 121, 0, 2 + 4 * 11 + 6 *
// 121, 0.
static void test_eval_at_extension_points(void **state) {
  (void)state;
  const uint32_t f[] = {1, 2, 3, 4, 5, 6}, points[] = {0, 1, 0, 0, 0, 0, 1, 0};
  const uint32_t expected[] = {56, 68, 3, 4, 639, 0, 772, 0};
  write_file("in", f, sizeof f);
  write_file("points", points, sizeof points);
  run_command(0, "eval %s --extension 4 --points points in out", babybear->option);
  assert_file_equal("out", expected, sizeof expected);
}

// f = 1 + 2y + 3x + 4xy. The generators of order 8 are (s, -s) and (s, s), where s = 2^15 and 2 s^2 = 1.
static void test_circle(void **state) {
  (void)state;
  const uint32_t p = 0x7fffffff, s = 1 << 15, f[] = {1, 2, 3, 4};
  const uint32_t values[] = {s - 1, p - s - 1, 5 * s + 3, p - 5 * s + 3};
  const uint32_t mirrored[] = {values[2], values[3], values[0], values[1]};
  write_file("f", f, sizeof f);
  run_command(0, "ntt --field mersenne31 --root 2,1268011823 --verify f values");
  assert_file_equal("values", values, sizeof values);
  run_command(0, "ntt --field Mersenne31 --root 32768,0x8000 f mirrored");
  assert_file_equal("mirrored", mirrored, sizeof mirrored);
  run_command(0, "ntt --field mersenne31 --inverse values back");
  assert_file_equal("back", f, sizeof f);

  // At x = u and y = iu, where u^2 = 2 + i, xy is 2i - 1.
  const uint32_t point[] = {0, 0, 1, 0, 0, 0, 0, 1}, expected[] = {p - 3, 8, 3, 2};
  write_file("point", point, sizeof point);
  run_command(0, "lde --field mersenne31 --blowup 4 --order nr values extended");
  run_command(0, "eval --field mersenne31 --extension 4 --from-values --order nr --points point extended out");
  assert_file_equal("out", expected, sizeof expected);

  assert_contains(run_command(2, "ntt --field mersenne31 --root 7 f out")->err, "a point X,Y");
  assert_contains(run_command(2, "ntt --field mersenne31 --root 2,3 f out")->err, "x^2 + y^2 must be 1");
  assert_contains(run_command(2, "ntt --field mersenne31 --shift 7 f out")->err, "the circle FFT has none");
  assert_contains(run_command(2, "eval --field mersenne31 --extension 4 --points f f out")->err, "x and y");
  assert_contains(run_command(2, "ntt --modulus 2147483647 f out")->err, "two-adicity");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(test_ntt_and_its_inverse),      COMMAND_TEST(test_lde),
      COMMAND_TEST(test_eval_of_any_length),       COMMAND_TEST(test_eval_from_what_ntt_outputs),
      COMMAND_TEST(test_eval_at_extension_points), COMMAND_TEST(test_circle),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
