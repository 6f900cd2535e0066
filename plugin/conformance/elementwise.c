// The operations from ADD to REORDER, and shapes at the edges for every operation.
#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

enum { POINTWISE_COUNT = ZKPOLY_OP_REORDER - ZKPOLY_OP_ADD + 1 };

static void pointwise_task(task *t) {
  uint64_t turn = t->index / POINTWISE_COUNT;
  const specimen *s = turn < TYPICAL_SPECIMENS ? typical_specimen(turn) : specimen_at(turn % ALL_SPECIMENS);
  recipe r = recipe_draw(&t->dice, s, ZKPOLY_OP_ADD + t->index % POINTWISE_COUNT, BY_EFFORT(11, 12, 14, 15));
  if (one_in(&t->dice, 2)) r.pattern = PATTERN_BOUNDARY;
  // Odd counts take the kernels that do not pack neighbours, and the long test takes those that do.
  if (turn < WIDTH_SPECIMENS) r.length |= 1, r.batch |= 1;
  check_recipe(t, &r, BY_EFFORT(1, 2, 3, 2));
}

void test_pointwise_random(void) {
  run_tasks(POINTWISE_COUNT * (TYPICAL_SPECIMENS + BY_EFFORT(0, 1, 6, 5) * ALL_SPECIMENS), pointwise_task);
}

static void long_task(task *t) {
  uint64_t turn = t->index / POINTWISE_COUNT % (WIDTH_SPECIMENS + 1);
  const specimen *s = specimen_at(turn < WIDTH_SPECIMENS ? turn : PRIME_SPECIMENS);
  uint64_t batch_size = PICK(&t->dice, 1, 3, 32, 257), words = (uint64_t)s->reference.limbs * s->reference.degree;
  uint64_t length = 1ULL << (BY_EFFORT(13, 16, 19, 21) - ceil_log2(words * batch_size));
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_ADD + t->index % POINTWISE_COUNT,
                          length + (suite.effort != EFFORT_SAMPLE && one_in(&t->dice, 4)), batch_size);
  if (r.pattern == PATTERN_LARGEST) r.pattern = PATTERN_BOUNDARY;
  if (!field_is_selected(s)) return;
  problem p = problem_solve(&r);
  check_arranged(t, &p, arrangement_plain());
  for (uint64_t count = r.operation == ZKPOLY_OP_REORDER ? 8 : BY_EFFORT(0, 1, 1, 1); count--;)
    check_arranged(t, &p, arrangement_draw(&t->dice));
  problem_free(&p);
}

void test_pointwise_long(void) {
  run_tasks((WIDTH_SPECIMENS + 1ULL) * POINTWISE_COUNT * BY_EFFORT(1, 1, 1, 2), long_task);
}

// A CUDA grid has at most 65535 blocks in two of its dimensions.
static void wide_task(task *t) {
  static const uint64_t batches[] = {65537, 65535, 65536, (1 << 20) + 1};
  uint64_t turn = t->index / OPERATION_COUNT;
  const specimen *s = specimen_at(turn == 1 || turn == 2 ? roll(&t->dice, WIDTH_SPECIMENS) : 0);
  recipe r = recipe_sized(&t->dice, s, 1 + t->index % OPERATION_COUNT, 4, batches[turn]);
  r.pattern = PATTERN_RANDOM;
  if (r.operation == ZKPOLY_OP_EXTEND) r.blowup = 2, r.flags = ZKPOLY_PLAN_FROM_VALUES;
  if (r.operation == ZKPOLY_OP_EVALUATE) r.point_count = 2;
  check_recipe(t, &r, BY_EFFORT(1, 1, 2, 3));
}

void test_wide_batches(void) { run_tasks(BY_EFFORT(0, 2, 2ULL * OPERATION_COUNT, 4ULL * OPERATION_COUNT), wide_task); }

static void empty_task(task *t) {
  recipe r = recipe_in_rotation(&t->dice, t->index, 8);
  r.pair_count = 0;
  if (r.operation == ZKPOLY_OP_QUOTIENT) return;
  if (r.operation == ZKPOLY_OP_EVALUATE && t->index / OPERATION_COUNT % 3 == 1) {
    r.point_count = 0;
  } else if (r.operation == ZKPOLY_OP_EVALUATE && t->index / OPERATION_COUNT % 3 == 2) {
    r.length = r.flags = 0;
  } else {
    r.batch = 0;
  }
  check_recipe(t, &r, 2);
}

// No polynomials, no points, and the polynomial with no coefficients, which is zero.
void test_empty_work(void) { run_tasks(6ULL * OPERATION_COUNT, empty_task); }
