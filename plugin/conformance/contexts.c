// What a context's options and the checks of arguments do to results.
#include <string.h>

#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

static bool holds(const specimen *s, bool montgomery, const uint8_t *bytes, number expected) {
  uint8_t encoded[sizeof(number)];
  return memcmp(bytes, encoded, encode_scalar(s, montgomery, expected, 1, encoded).bytes) == 0;
}

static void constants_task(task *t) {
  const specimen *s = specimen_at(t->index / 2);
  const reference_field *f = &s->reference;
  bool montgomery = t->index % 2;
  zkpoly_field_info info = {.size = sizeof info};
  count_case();
  if (suite.api->field_info(s->made[montgomery], &info, NULL) != ZKPOLY_OK || info.element_bytes != f->element_bytes ||
      info.two_adicity != f->two_adicity || info.degree != f->degree || !holds(s, false, info.modulus, f->modulus) ||
      !holds(s, montgomery, info.one, (number){{1}}) || !holds(s, montgomery, info.generator, f->generator)) {
    report_failure(t, NULL, NULL, "field_info is wrong for %s", s->label);
  }
  for (unsigned bits = 0; bits <= smaller(f->two_adicity, ZKPOLY_MAX_LOG_LENGTH); bits++) {
    uint8_t root[ZKPOLY_MAX_ELEMENT_BYTES];
    if (suite.api->field_root(s->made[montgomery], 1ULL << bits, root, f->element_bytes, NULL) != ZKPOLY_OK ||
        !holds(s, montgomery, root, reference_root(f, 1ULL << bits))) {
      report_failure(t, NULL, NULL, "field_root is wrong for %s at 2^%u", s->label, bits);
    }
  }
}

void test_field_constants(void) { run_tasks(2ULL * ALL_SPECIMENS, constants_task); }

static bool is_refused(trial *t, zkpoly_execute_args args, zkpoly_status expected, const char *fault) {
  zkpoly_error error = {""};
  zkpoly_status status = suite.api->execute(t->plan, &args, &error);
  if (status != expected) return TRIAL_FAIL(t, "%s gave %s: %s", fault, suite.api->status_name(status), error.message);
  return trial_compare(t);
}

static void check_refusals(trial *t) {
  const problem *p = t->problem;
  uint8_t scalar[sizeof(number)];
  zkpoly_execute_args args = t->args;
  args.output.bytes--;
  if (!is_refused(t, args, ZKPOLY_BAD_BUFFER, "a short output")) return;
  args = t->args;
  args.input.data = (uint8_t *)args.input.data + 2;
  if (!is_refused(t, args, ZKPOLY_BAD_BUFFER, "a misaligned input")) return;
  if (p->recipe.operation <= ZKPOLY_OP_EXTEND) {
    args = t->args;
    args.shift = encode_scalar(p->recipe.field, false, p->recipe.field->reference.modulus, 1, scalar);
    is_refused(t, args, ZKPOLY_BAD_SCALAR, "a shift of p");
  } else if (p->recipe.operation == ZKPOLY_OP_QUOTIENT) {
    const reference_field *f = &p->recipe.field->reference;
    args = t->args;
    args.point = encode_scalar(p->recipe.field, p->recipe.montgomery,
                               number_multiply(f, p->scalars[SHIFT], p->scalars[ROOT]), f->degree, scalar);
    is_refused(t, args, ZKPOLY_BAD_SCALAR, "a point of the domain");
  }
}

static void refusal_task(task *t) {
  recipe r = recipe_in_rotation(&t->dice, t->index, 8);
  if (!field_is_selected(r.field)) return;
  problem p = problem_solve(&r);
  trial refused;
  if (trial_open(&refused, t, &p, arrangement_draw(&t->dice))) check_refusals(&refused);
  trial_close(&refused);
  problem_free(&p);
}

// A refused call leaves every buffer as it was.
void test_refusals(void) { run_tasks(4ULL * OPERATION_COUNT, refusal_task); }

enum { SMALL_BUDGET = 1 << 19 };

static void check_on_host(task *t, const recipe *r, bool contiguous) {
  if (!field_is_selected(r->field)) return;
  problem p = problem_solve(r);
  arrangement a = arrangement_draw(&t->dice);
  uint32_t space = (uint32_t)PICK(&t->dice, ZKPOLY_SPACE_HOST, ZKPOLY_SPACE_PINNED);
  for (operand role = INPUT; role < OPERAND_COUNT; role++) a.of[role].space = space;
  if (contiguous) a.of[INPUT].interleaved = a.of[OUTPUT].interleaved = false;
  a.own_workspace = false;
  check_arranged(t, &p, a);
  problem_free(&p);
}

static void host_task(task *t) {
  recipe r = recipe_in_rotation(&t->dice, t->index, BY_EFFORT(12, 12, 16, 19));
  check_on_host(t, &r, false);
}

// One polynomial that is larger than the budget, which can be split if it is contiguous.
static void long_transform_task(task *t) {
  const specimen *s = specimen_at(t->index % WIDTH_SPECIMENS);
  uint64_t length = 1ULL << ceil_log2(2 * SMALL_BUDGET / s->reference.element_bytes);
  recipe r = recipe_sized(&t->dice, s, ZKPOLY_OP_NTT + t->index % 2, length, 1 + one_in(&t->dice, 4));
  check_on_host(t, &r, true);
}

// More data than the budget holds, in many short polynomials or a few long vectors.
static void tiled_task(task *t) {
  recipe r = recipe_in_rotation(&t->dice, t->index, 9);
  const reference_field *f = &r.field->reference;
  uint64_t elements = SMALL_BUDGET / (f->element_bytes * (r.operation < ZKPOLY_OP_ADD ? 1 : f->degree));
  bool needs_whole_polynomials =
      r.operation < ZKPOLY_OP_ADD || r.operation == ZKPOLY_OP_SCALE || r.operation == ZKPOLY_OP_REORDER;
  if (needs_whole_polynomials || one_in(&t->dice, 2)) {
    r.batch += elements / (r.length * larger(1, r.blowup));
  } else {
    r.length += elements / r.batch;
  }
  r.point_count = smaller(r.point_count, 2);
  check_on_host(t, &r, false);
}

void test_host_memory(void) {
  run_tasks(OPERATION_COUNT * BY_EFFORT(1, 4, 10, 10), host_task);
  run_tasks_in((zkpoly_context_desc){.backend = ZKPOLY_BACKEND_AUTO}, OPERATION_COUNT * BY_EFFORT(0, 1, 3, 5),
               host_task);
  zkpoly_context_desc small = {.backend = suite.backend, .memory_budget = SMALL_BUDGET};
  run_tasks_in(small, OPERATION_COUNT * BY_EFFORT(0, 1, 2, 2), tiled_task);
  run_tasks_in(small, WIDTH_SPECIMENS * BY_EFFORT(0, 1, 1, 4), long_transform_task);
}

static void rotation_task(task *t) {
  recipe r = recipe_in_rotation(&t->dice, t->index, 18);
  check_recipe(t, &r, 1);
}

void test_thread_counts(void) {
  static const uint32_t counts[] = {1, 2, 3, 7, 64};
  for (unsigned turn = 0; turn < COUNT_OF(counts); turn++) {
    uint64_t tasks = suite.backend == ZKPOLY_BACKEND_CPU ? BY_EFFORT(0, 0, 4, 8) * OPERATION_COUNT : 0;
    run_tasks_in((zkpoly_context_desc){.backend = suite.backend, .threads = counts[turn]}, tasks, rotation_task);
  }
}
