// Every operation, modulo random primes of the fewest and the most bits that each size of element can hold.
#include <stdio.h>
#include <stdlib.h>

#include "plugin/conformance/carries.h"
#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

enum { EDGES = 3, SIZES = REFERENCE_MAX_LIMBS + 1, LEAST_TWO_ADICITY = 18 };
typedef enum variant { VARIANT_PRIME, VARIANT_BINOMIAL, VARIANT_POLYNOMIAL, VARIANT_COUNT } variant;

// The GPU transforms these two in different ways.
static const unsigned inner_edges[] = {60, 61};

// From the largest down, since those take longest.
static unsigned bits_at(uint64_t edge) {
  if (edge / EDGES >= SIZES) return inner_edges[edge % EDGES];
  const unsigned limbs = REFERENCE_MAX_LIMBS - (unsigned)(edge / EDGES), most = limbs ? 64 * limbs : 32;
  unsigned fewest = limbs ? 33 : 29;
  if (limbs > 1) fewest = most - 63;
  return (const unsigned[]){most, most - 1, fewest}[edge % EDGES];
}

// A GPU compiles kernels for most sizes, which only the full level has time for. These few are also the stand-in's.
static bool is_tried(unsigned bits) {
  if (suite.backend == ZKPOLY_BACKEND_CPU || (suite.effort == EFFORT_FULL && !suite.stand_in)) return true;
  if (suite.stand_in && !getenv("ZKPOLY_NVRTC")) return false;
  return bits <= 64 || bits == 128 || bits == 257 || bits == 319 || bits == 768;
}

// Half of them are next to a power of two, where carries and bounds are at their limits.
static void draw_prime(dice *d, unsigned bits, mpz_t prime) {
  const unsigned two_adicity = LEAST_TWO_ADICITY + (unsigned)roll(d, bits > 64 ? bits - 40 : bits / 4 - 5);
  mp_limb_t limbs[REFERENCE_MAX_LIMBS];
  const bool extreme = one_in(d, 2);
  const uint64_t extreme_limb = bits % 32 == 1 ? 0 : UINT64_MAX;
  for (unsigned i = 0; i < REFERENCE_MAX_LIMBS; i++) limbs[i] = extreme ? extreme_limb : roll_word(d);
  mpz_import(prime, REFERENCE_MAX_LIMBS, -1, sizeof *limbs, 0, 0, limbs);
  mpz_t step;
  mpz_init(step);
  mpz_setbit(step, two_adicity);
  mpz_fdiv_r_2exp(prime, prime, bits - two_adicity);
  mpz_mul(prime, prime, step);
  mpz_setbit(prime, 0);
  mpz_setbit(prime, bits - 1);
  // The search goes away from the nearer end of the range.
  if (mpz_tstbit(prime, bits - 2)) mpz_neg(step, step);
  while (!mpz_probab_prime_p(prime, 2)) mpz_add(prime, prime, step);
  mpz_clear(step);
}

// For a non-residue g and p = 1 mod 4, x^(2^k) - g is irreducible, and so is (x + 1)^2 - g.
static bool draw_specimen(dice *d, unsigned bits, variant kind, specimen *s) {
  char label[24], modulus[16 * REFERENCE_MAX_LIMBS + 4];
  mpz_t prime;
  mpz_init(prime);
  draw_prime(d, bits, prime);
  (void)snprintf(label, sizeof label, "random%u", bits);
  (void)gmp_snprintf(modulus, sizeof modulus, "%#Zx", prime);
  int g = 2;
  while (mpz_si_kronecker(g, prime) != -1) g++;
  mpz_clear(prime);
  if (kind == VARIANT_PRIME) return specimen_create(suite.api, s, label, modulus, 1, NULL);
  if (kind == VARIANT_POLYNOMIAL) return specimen_create(suite.api, s, label, modulus, 2, (const int[]){1 - g, 2});
  unsigned degree = bits <= 32 ? 4 : 2; // which keeps a narrow field's extension in registers
  if (bits > 64 && bits % 64 == 0) degree = ZKPOLY_MAX_DEGREE;
  return specimen_create(suite.api, s, label, modulus, degree, (const int[ZKPOLY_MAX_DEGREE]){-g});
}

// Long enough for several passes.
static void check_long_transform(task *t, const specimen *s) {
  const unsigned log_length = (unsigned)BY_EFFORT(13, 14, 14, 17) - ceil_log2(s->reference.limbs) / 2;
  recipe r = recipe_sized(&t->dice, s, PICK(&t->dice, ZKPOLY_OP_NTT, ZKPOLY_OP_INTT), 1ULL << log_length, 1);
  r.pattern = PATTERN_RANDOM;
  check_recipe(t, &r, BY_EFFORT(1, 2, 2, 4));
}

static void check_operations(task *t, const specimen *s, variant kind) {
  const uint64_t rounds = kind == VARIANT_PRIME ? BY_EFFORT(1, 1, 1, 3) : BY_EFFORT(1, 1, 1, 2);
  // Neighbouring tasks start with different operations, so that they compile different kernels side by side.
  for (uint64_t turn = 0; turn < rounds * OPERATION_COUNT; turn++) {
    const uint32_t operation = 1 + (turn + 2 * t->index) % OPERATION_COUNT;
    if (kind != VARIANT_PRIME && operation <= ZKPOLY_OP_EXTEND) continue;
    const recipe r = recipe_draw(&t->dice, s, operation, BY_EFFORT(12, 13, 12, 14));
    check_recipe(t, &r, 2);
  }
  if (kind != VARIANT_PRIME) return;
  check_long_transform(t, s);
  if (suite.effort != EFFORT_SAMPLE) check_carries(t, s);
}

static void prime_task(task *t) {
  const unsigned bits = bits_at(t->index / VARIANT_COUNT);
  const variant kind = (variant)(t->index % VARIANT_COUNT);
  // Wide fields have one kernel for all extensions.
  if (!is_tried(bits) || (kind == VARIANT_POLYNOMIAL && bits > 64 && suite.effort != EFFORT_FULL)) return;
  specimen *s = reference_allocate(1, sizeof *s);
  if (draw_specimen(&t->dice, bits, kind, s)) {
    check_operations(t, s, kind);
  } else {
    report_failure(t, NULL, NULL, "the library refused %s", s->label);
  }
  for (unsigned form = 0; form < 2; form++) suite.api->field_destroy(s->made[form]);
  free(s);
}

// Verification is the same on every backend, so one of them also runs that.
void test_random_primes(void) {
  const zkpoly_context_desc desc = {.backend = suite.backend,
                                    .flags = suite.backend == ZKPOLY_BACKEND_CPU ? ZKPOLY_CONTEXT_VERIFY : 0};
  run_tasks_in(desc, ((uint64_t)SIZES * EDGES + COUNT_OF(inner_edges)) * VARIANT_COUNT, prime_task);
}
