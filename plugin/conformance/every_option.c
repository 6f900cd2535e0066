// Past the sizes of transform_grid, every size still meets every option: a route may be wrong for one pairing alone.
// Moving the data takes minutes, so columns stop at 1 MiB unless ZKPOLY_EXHAUSTIVE is set.
#include <stdlib.h>

#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"

enum { LEAST_LOG = 13, MOST_LOG = 24, USUAL_COLUMN_BYTES = 1 << 20, MOST_COLUMN_BYTES = 64 << 20 };
enum { SHIFTED = 1, INTERLEAVED = 2, SOLUTIONS = 4 };
enum { INVERSE = 1, REVERSED_INPUT = 2, REVERSED_OUTPUT = 4, IN_PLACE = 8, OPTIONS = 16 };

static void option_task(task *t) {
  static const coset cosets[] = {COSET_GENERATOR, COSET_RANDOM, COSET_MINUS_ONE};
  const specimen *s = specimen_at(t->index / SOLUTIONS % WIDTH_SPECIMENS);
  const uint64_t solution = t->index % SOLUTIONS, log_length = MOST_LOG - t->index / SOLUTIONS / WIDTH_SPECIMENS;
  const uint64_t column_bytes = (uint64_t)s->reference.element_bytes << log_length;
  if (!field_is_selected(s) || column_bytes > (getenv("ZKPOLY_EXHAUSTIVE") ? MOST_COLUMN_BYTES : USUAL_COLUMN_BYTES))
    return;
  const uint64_t batch_size = 4 * column_bytes > MOST_COLUMN_BYTES ? 1 + solution / INTERLEAVED : 3;
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_NTT, 1ULL << log_length, batch_size);
  r.pattern = PATTERN_RANDOM;
  r.coset = solution & SHIFTED ? cosets[log_length % COUNT_OF(cosets)] : COSET_NONE;
  problem forward = problem_solve(&r);
  const problem inverse = problem_mirror(&forward);
  for (unsigned option = 0; option < OPTIONS; option++) {
    arrangement a = arrangement_plain();
    a.of[INPUT].interleaved = a.of[OUTPUT].interleaved = solution & INTERLEAVED;
    a.of[INPUT].reversed = option & REVERSED_INPUT;
    a.of[OUTPUT].reversed = option & REVERSED_OUTPUT;
    a.overwritten = option & IN_PLACE ? INPUT : OUTPUT;
    check_arranged(t, option & INVERSE ? &inverse : &forward, a);
  }
  problem_free(&forward);
}

void test_transform_options(void) {
  run_tasks(suite.effort == EFFORT_FULL ? (MOST_LOG - LEAST_LOG + 1ULL) * WIDTH_SPECIMENS * SOLUTIONS : 0, option_task);
}
