// NTT, INTT and EXTEND.
#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

enum { GRID_LOGS = 13, VARIANTS = 8, LAYOUT_PAIRS = 4 };

// A variant is a direction and two orders, and one solution serves all eight.
static void check_variant(task *t, const problem *p, uint64_t variant, arrangement a) {
  problem mirror = problem_mirror(p);
  a.of[INPUT].reversed = variant & 1;
  a.of[OUTPUT].reversed = variant & 2;
  check_arranged(t, variant & 4 ? &mirror : p, a);
}

static arrangement on_device_in_layouts(dice *d, uint64_t layouts) {
  arrangement a = arrangement_draw(d);
  a.of[INPUT].space = a.of[OUTPUT].space = ZKPOLY_SPACE_DEVICE;
  a.of[INPUT].interleaved = layouts & 1;
  a.of[OUTPUT].interleaved = layouts & 2;
  if (a.of[INPUT].interleaved != a.of[OUTPUT].interleaved) a.overwritten = OUTPUT;
  return a;
}

static uint32_t draw_direction(dice *d) { return (uint32_t)PICK(d, ZKPOLY_OP_NTT, ZKPOLY_OP_INTT); }

static const uint64_t grid_batches[] = {33, 3, 1};

static void grid_task(task *t) {
  uint64_t rest = t->index;
  const specimen *s = specimen_at(rest % MAIN_SPECIMENS);
  coset shift = (coset)(COSET_ONE + (rest /= MAIN_SPECIMENS) % (COSET_COUNT - 1));
  uint64_t batch_size = grid_batches[(rest /= COSET_COUNT - 1) % COUNT_OF(grid_batches)];
  uint64_t log_length = GRID_LOGS - 1 - rest / COUNT_OF(grid_batches);
  if (!field_is_selected(s) || !one_in(&t->dice, BY_EFFORT(100, 3, 1, 1))) return;
  if (suite.effort < EFFORT_QUICK && batch_size << log_length > 1 << 15) return;

  recipe r = recipe_sized(&t->dice, s, draw_direction(&t->dice), 1ULL << log_length, batch_size);
  r.coset = shift == COSET_ONE && one_in(&t->dice, 2) ? COSET_NONE : shift;
  if (r.pattern == PATTERN_LARGEST) r.pattern = PATTERN_RANDOM;
  problem p = problem_solve(&r);
  uint64_t interval = BY_EFFORT(11, 11, batch_size << log_length > 1 << 15 ? 11 : 1, 1);
  for (uint64_t choice = roll(&t->dice, interval); choice < VARIANTS * LAYOUT_PAIRS; choice += interval) {
    check_variant(t, &p, choice % VARIANTS, on_device_in_layouts(&t->dice, choice / VARIANTS));
  }
  problem_free(&p);
}

// At the full level: every field, size to 2^12, coset, batch, direction, pair of orders and pair of layouts.
void test_transform_grid(void) {
  run_tasks(COUNT_OF(grid_batches) * MAIN_SPECIMENS * (COSET_COUNT - 1) * GRID_LOGS, grid_task);
}

static void random_task(task *t) {
  recipe r = recipe_draw(&t->dice, specimen_at(t->index % (PRIME_SPECIMENS + 1)), draw_direction(&t->dice),
                         BY_EFFORT(14, 14, 16, 17));
  check_recipe(t, &r, 3);
}

void test_transform_random(void) { run_tasks(BY_EFFORT(22, 440, 2200, 1100), random_task); }

static unsigned largest_log(const specimen *s) {
  unsigned wide = s->reference.limbs > 1, small = s->reference.element_bytes == 4;
  return (unsigned)BY_EFFORT(small ? 19 : 17 - 2 * wide, small ? 20 : 18 - 2 * wide, small ? 22 : 21 - 2 * wide, 24);
}

static void size_task(task *t) {
  const specimen *s = specimen_at(WIDTH_SPECIMENS - 1 - t->index % WIDTH_SPECIMENS);
  uint64_t below_top = t->index / WIDTH_SPECIMENS;
  if (!field_is_selected(s) || below_top > largest_log(s) || below_top % BY_EFFORT(4, 1, 1, 1)) return;
  uint64_t log_length = largest_log(s) - below_top, words = (uint64_t)s->reference.limbs << log_length;
  uint64_t batch_size = words > BY_EFFORT(1 << 14, 1 << 14, 1 << 17, 1 << 20) ? 1 : PICK(&t->dice, 2, 3, 4, 5);
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_NTT, 1ULL << log_length, batch_size);
  r.pattern = PATTERN_RANDOM;
  r.coset = t->index % 2 ? COSET_RANDOM : COSET_NONE;
  problem p = problem_solve(&r);
  // The largest sizes take half of the variants: each order once, and each direction twice.
  bool all = words <= BY_EFFORT(0, 1 << 14, 1 << 20, 1 << 23);
  for (uint64_t variant = 0; variant < VARIANTS; variant++) {
    if (!all && (uint64_t)__builtin_parityll(variant) != (below_top + t->index % WIDTH_SPECIMENS) % 2) continue;
    check_variant(t, &p, variant, on_device_in_layouts(&t->dice, PICK(&t->dice, 0, 0, 0, 1, 2, 3, 3, 3)));
  }
  problem_free(&p);
}

// One field of each width at every size, largest first.
void test_transform_sizes(void) { run_tasks(WIDTH_SPECIMENS * 25ULL, size_task); }

// Past the L2 cache, a GPU runs several passes in one launch.
static const uint64_t batch_logs[] = {18, 14, 16, 11, 20, 8, 13, 17};

static void batch_task(task *t) {
  const specimen *s = specimen_at(t->index % WIDTH_SPECIMENS);
  uint64_t turn = t->index / WIDTH_SPECIMENS, size = s->reference.element_bytes;
  uint64_t bytes = suite.stand_in ? 1 << 20 : BY_EFFORT(64 << 20, 0, 4 << 20, t->index ? 40 << 20 : 64 << 20);
  uint64_t length = 1ULL << smaller(batch_logs[turn], floor_log2(bytes / size / 4));
  if (!field_is_selected(s)) return;
  recipe r =
      recipe_sized(&t->dice, s, ZKPOLY_OP_NTT, length, bytes / size / length + (turn % 2 ? roll(&t->dice, 4) : 0));
  r.pattern = PATTERN_RANDOM;
  problem p = problem_solve(&r);
  for (uint64_t variant = 0; variant < VARIANTS; variant++) {
    bool tidy = variant == 2 || variant == 5;
    if (!tidy && (suite.effort == EFFORT_SAMPLE || one_in(&t->dice, 2))) continue;
    check_variant(t, &p, variant,
                  tidy ? arrangement_plain() : on_device_in_layouts(&t->dice, PICK(&t->dice, 0, 0, 1, 2, 3, 3)));
  }
  problem_free(&p);
}

void test_transform_batches(void) {
  run_tasks(BY_EFFORT(1, 10, WIDTH_SPECIMENS * COUNT_OF(batch_logs), 25), batch_task);
}

static void extend_task(task *t) {
  recipe r =
      recipe_draw(&t->dice, specimen_at(t->index % (PRIME_SPECIMENS + 1)), ZKPOLY_OP_EXTEND, BY_EFFORT(14, 14, 16, 17));
  check_recipe(t, &r, 3);
}

void test_extend_random(void) { run_tasks(BY_EFFORT(22, 220, 1100, 880), extend_task); }

static void extend_size_task(task *t) {
  const specimen *s = specimen_at(t->index % WIDTH_SPECIMENS);
  uint64_t turn = t->index / WIDTH_SPECIMENS;
  uint64_t bits =
      BY_EFFORT(16, 18, 20, s->reference.element_bytes == 4 ? 24 : 23) - ceil_log2(s->reference.limbs) - turn / 4;
  uint64_t batch_size = turn < 2 ? PICK(&t->dice, 16, 32) : PICK(&t->dice, 1, 3, 4, 7, 8, 33),
           blowup = turn < 2 ? 2 : PICK(&t->dice, 1, 2, 4, 8);
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_EXTEND, (1ULL << (bits - ceil_log2(batch_size))) / blowup, batch_size);
  r.pattern = PATTERN_RANDOM;
  r.blowup = blowup;
  r.flags = PICK(&t->dice, 0, ZKPOLY_PLAN_FROM_VALUES, ZKPOLY_PLAN_FROM_VALUES,
                 ZKPOLY_PLAN_FROM_VALUES | ZKPOLY_PLAN_KEEP_COEFFICIENTS);
  check_recipe(t, &r, BY_EFFORT(2, 2, 3, 4));
}

void test_extend_sizes(void) { run_tasks(WIDTH_SPECIMENS * BY_EFFORT(1, 2, 8, 10), extend_size_task); }
