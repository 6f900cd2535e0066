// EVALUATE and QUOTIENT.
#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

// Each width, then an extension of each width.
static const specimen *common_specimen(uint64_t index) {
  return specimen_at(index % WIDTH_SPECIMENS + index / WIDTH_SPECIMENS % 2 * PRIME_SPECIMENS);
}

static unsigned log_cost(const specimen *s) { return ceil_log2((uint64_t)s->reference.limbs * s->reference.degree); }

static void evaluate_task(task *t) {
  recipe r =
      recipe_draw(&t->dice, specimen_at(t->index % ALL_SPECIMENS), ZKPOLY_OP_EVALUATE, BY_EFFORT(12, 12, 14, 15));
  check_recipe(t, &r, 2);
}

void test_evaluate_random(void) { run_tasks(ALL_SPECIMENS * BY_EFFORT(2, 8, 40, 30), evaluate_task); }

static void long_task(task *t) {
  const specimen *s = common_specimen(t->index);
  uint64_t turn = t->index / (2ULL * WIDTH_SPECIMENS),
           batch_size = turn % 2 ? PICK(&t->dice, 1, 2, 10) : PICK(&t->dice, 33, 64, 256);
  uint64_t length = 1ULL << (BY_EFFORT(17, 17, 19, 21) - log_cost(s) - ceil_log2(batch_size));
  bool from_values = one_in(&t->dice, 2);
  if (!from_values && one_in(&t->dice, 2)) length += roll(&t->dice, length / 2);
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_EVALUATE, length, batch_size);
  r.flags = from_values ? ZKPOLY_PLAN_FROM_VALUES : 0;
  r.point_count = PICK(&t->dice, 1, 2, 2, 7);
  r.pair_count = one_in(&t->dice, 4) ? batch_size + 3 : 0;
  check_recipe(t, &r, 3);
}

void test_evaluate_long(void) { run_tasks(WIDTH_SPECIMENS * BY_EFFORT(2, 4, 12, 16), long_task); }

// From a matrix product's sizes to a subproduct tree's, with more points than coefficients and with fewer.
static void many_points_task(task *t) {
  const specimen *s = common_specimen(t->index);
  uint64_t turn = t->index / (2ULL * WIDTH_SPECIMENS), bits = BY_EFFORT(15, 12, 17, 19) - log_cost(s) - turn / 2;
  uint64_t length = 1ULL << bits, points = length;
  bool from_values = turn && one_in(&t->dice, 3);
  if (turn) points = 1 + points / 8 + roll(&t->dice, 2 * points);
  if (turn && !from_values) length = 1 + length / 8 + roll(&t->dice, 2 * length);
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_EVALUATE, length, turn < 2 ? 1 : PICK(&t->dice, 1, 2, 3, 5));
  r.flags = from_values ? ZKPOLY_PLAN_FROM_VALUES : 0;
  r.point_count = points;
  check_recipe(t, &r, turn < 2 ? 1 : 2);
}

void test_evaluate_many_points(void) { run_tasks(2ULL * WIDTH_SPECIMENS * BY_EFFORT(1, 2, 10, 16), many_points_task); }

static void quotient_task(task *t) {
  bool large = t->index < 2ULL * WIDTH_SPECIMENS;
  const specimen *s = large ? common_specimen(t->index) : specimen_at(t->index % ALL_SPECIMENS);
  recipe r = recipe_draw(&t->dice, s, ZKPOLY_OP_QUOTIENT, BY_EFFORT(12, 12, 14, 15));
  if (large) {
    r.batch = PICK(&t->dice, 5, 64, 100);
    r.length = 1ULL << (BY_EFFORT(16, 16, 19, 22) - log_cost(s) - ceil_log2(r.batch));
  }
  check_recipe(t, &r, 2);
}

void test_quotient_random(void) { run_tasks(ALL_SPECIMENS * BY_EFFORT(1, 4, 20, 15), quotient_task); }
