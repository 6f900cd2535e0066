// EVALUATE and QUOTIENT.
#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

static unsigned log_cost(const specimen *s) { return ceil_log2((uint64_t)s->reference.limbs * s->reference.degree); }

static void evaluate_task(task *t) {
  recipe r =
      recipe_draw(&t->dice, specimen_at(t->index % ALL_SPECIMENS), ZKPOLY_OP_EVALUATE, BY_EFFORT(12, 12, 14, 15));
  check_recipe(t, &r, 2);
}

void test_evaluate_random(void) { run_tasks(ALL_SPECIMENS * BY_EFFORT(1, 8, 40, 30), evaluate_task); }

static void long_task(task *t) {
  const specimen *s = typical_specimen(t->index);
  uint64_t turn = t->index / TYPICAL_SPECIMENS,
           batch_size = turn % 2 ? PICK(&t->dice, 1, 2, 10) : PICK(&t->dice, 33, 64, 256);
  uint64_t length = 1ULL << (BY_EFFORT(14, 16, 19, 21) - log_cost(s) - ceil_log2(batch_size));
  bool from_values = one_in(&t->dice, 2);
  if (!from_values && one_in(&t->dice, 2)) length += roll(&t->dice, length / 2);
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_EVALUATE, length, batch_size);
  r.flags = from_values ? ZKPOLY_PLAN_FROM_VALUES : 0;
  r.point_count = PICK(&t->dice, 1, 2, 2, 7);
  r.pair_count = one_in(&t->dice, 4) ? batch_size + 3 : 0;
  check_recipe(t, &r, 3);
}

void test_evaluate_long(void) { run_tasks(TYPICAL_SPECIMENS * BY_EFFORT(1, 2, 4, 6), long_task); }

// From a matrix product's sizes to a subproduct tree's, with more points than coefficients and with fewer.
static void many_points_task(task *t) {
  const specimen *s = typical_specimen(t->index);
  uint64_t turn = t->index / TYPICAL_SPECIMENS, bits = BY_EFFORT(9, 11, 16, 18) - log_cost(s) - turn / 2;
  uint64_t length = 1ULL << bits, points = length;
  bool from_values = turn && one_in(&t->dice, 3);
  if (turn) points = 1 + points / 8 + roll(&t->dice, 2 * points);
  if (turn && !from_values) length = 1 + length / 8 + roll(&t->dice, 2 * length);
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_EVALUATE, length, turn < 2 ? 1 : PICK(&t->dice, 1, 2, 3, 5));
  r.flags = from_values ? ZKPOLY_PLAN_FROM_VALUES : 0;
  r.point_count = points;
  check_recipe(t, &r, turn < 2 ? 1 : 2);
}

void test_evaluate_many_points(void) { run_tasks(TYPICAL_SPECIMENS * BY_EFFORT(1, 2, 6, 10), many_points_task); }

static void quotient_task(task *t) {
  bool large = t->index < TYPICAL_SPECIMENS;
  const specimen *s = large ? typical_specimen(t->index) : specimen_at(t->index % ALL_SPECIMENS);
  recipe r = recipe_draw(&t->dice, s, ZKPOLY_OP_QUOTIENT, BY_EFFORT(12, 12, 14, 15));
  if (large) {
    r.batch = PICK(&t->dice, 5, 64, 100);
    r.length = 1ULL << (BY_EFFORT(13, 15, 19, 22) - log_cost(s) - ceil_log2(r.batch));
  }
  check_recipe(t, &r, 2);
}

void test_quotient_random(void) {
  run_tasks(BY_EFFORT(TYPICAL_SPECIMENS, 3ULL * ALL_SPECIMENS, 20ULL * ALL_SPECIMENS, 15ULL * ALL_SPECIMENS),
            quotient_task);
}
