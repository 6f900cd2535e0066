// Values at which carries ripple and corrections just apply, put where the arithmetic meets them. Random data would
// get there once in 2^32 operations, or never.
#include "plugin/conformance/carries.h"

#include <stdlib.h>

#include "plugin/conformance/chosen.h"
#include "plugin/conformance/tests.h"
#include "support/bits.h"

enum { EXTREMES = 4, EDGES_AT_A_BIT = 5, EVERY_END_LIMBS = 4 };

static void add_edge(const reference_field *f, batch *edges, number x) {
  reference_reduce(f, batch_at(edges, edges->rows++, 0), x.limbs);
}

// Where some backend cuts an integer into limbs.
static bool is_limb_end(const reference_field *f, unsigned bit) {
  return bit % 32 == 0 || bit % 52 == 0 || bit % 29 == 0 || (f->limbs == 1 && (bit % 8 == 0 || bit % 32 > 28));
}

// 0, p - 1, 1 and p - 2 come first. The widest fields get only some of their limbs' ends.
static batch edge_values(const reference_field *f, dice *d) {
  const unsigned bits = 8 * f->element_bytes;
  const number one = {{1}}, minus_one = number_from_integer(f, -1);
  batch edges = batch_create(f, (uint64_t)EDGES_AT_A_BIT * bits, 1, 1);
  edges.rows = 0;
  for (long i = 0; i < EXTREMES; i++) add_edge(f, &edges, number_from_integer(f, i % 2 ? -1 - i / 2 : i / 2));
  const number half = number_invert(f, number_from_integer(f, 2));
  add_edge(f, &edges, half);
  add_edge(f, &edges, number_multiply(f, half, minus_one));
  for (unsigned bit = 1; bit <= bits; bit++) {
    if (!is_limb_end(f, bit) || (bit < bits && roll(d, f->limbs) >= EVERY_END_LIMBS)) continue;
    number power = number_power(f, number_from_integer(f, 2), bit), below = power, above = power;
    reference_subtract(f, 1, below.limbs, power.limbs, one.limbs);
    reference_add(f, 1, above.limbs, power.limbs, one.limbs);
    const number near[EDGES_AT_A_BIT] = {power, below, above, number_multiply(f, power, minus_one),
                                         number_multiply(f, below, minus_one)};
    for (unsigned i = 0; i < EDGES_AT_A_BIT; i++) add_edge(f, &edges, near[i]);
  }
  return edges;
}

// The second product has the edge as its result rather than as its factor.
static const uint32_t pair_operations[] = {ZKPOLY_OP_ADD,  ZKPOLY_OP_SUBTRACT, ZKPOLY_OP_NTT,
                                           ZKPOLY_OP_INTT, ZKPOLY_OP_MULTIPLY, ZKPOLY_OP_MULTIPLY};

static void check_pairs(task *t, const specimen *s, uint64_t turn) {
  const reference_field *f = &s->reference;
  const bool transforms = pair_operations[turn] <= ZKPOLY_OP_INTT;
  batch edges = edge_values(f, &t->dice);
  problem p = chosen_problem(&t->dice, s, pair_operations[turn], transforms ? 2 : 1, edges.rows * edges.rows);
  for (uint64_t i = 0; i < edges.rows; i++) {
    const number first = number_from_limbs(f, 1, batch_at(&edges, i, 0));
    number scale = {{1}};
    if (turn + 1 == COUNT_OF(pair_operations) && !number_equal(first, (number){{0}})) {
      scale = number_multiply(f, number_invert(f, first), p.recipe.montgomery ? f->radix : scale);
    }
    for (uint64_t j = 0, column = i * edges.rows; j < edges.rows; j++, column++) {
      mpn_copyi(batch_at(&p.operands[INPUT], 0, column), first.limbs, f->limbs);
      mp_limb_t *second = batch_at(&p.operands[transforms ? INPUT : SECOND], transforms, column);
      reference_multiply(f, 1, second, batch_at(&edges, j, 0), scale.limbs);
    }
  }
  free(edges.limbs);
  check_chosen(t, &p, BY_EFFORT(0, 0, 1, 2));
}

static void pairs_task(task *t) {
  const specimen *s = specimen_at(t->index / COUNT_OF(pair_operations));
  if (field_is_selected(s)) check_pairs(t, s, t->index % COUNT_OF(pair_operations));
}

void test_carries_in_pairs(void) {
  run_tasks(COUNT_OF(pair_operations) * BY_EFFORT(WIDTH_SPECIMENS, WIDTH_SPECIMENS, PRIME_SPECIMENS, PRIME_SPECIMENS),
            pairs_task);
}

// However an algorithm groups its stages, after the first few it holds transforms of `part` points, either before their
// twiddles or after. This writes the input for which all of those are edges.
static void aim_at_stage(const problem *p, dice *d, const batch *edges, uint64_t part, bool twiddled, uint64_t column) {
  const reference_field *f = &p->recipe.field->reference;
  const uint64_t parts = p->recipe.length / part, choices = one_in(d, 3) ? EXTREMES : edges->rows;
  const number inverse = number_invert(f, p->scalars[ROOT]), one = {{1}};
  const bool forward = p->recipe.operation == ZKPOLY_OP_NTT;
  const number root = forward ? p->scalars[ROOT] : inverse, undoing = forward ? inverse : p->scalars[ROOT];
  batch staged = batch_create(f, part, parts, 1);
  number step = one;
  for (uint64_t j = 0; j < parts; j++) {
    number twiddle = one;
    for (uint64_t i = 0; i < part; i++) {
      reference_multiply(f, 1, batch_at(&staged, i, j), batch_at(edges, roll(d, choices), 0), twiddle.limbs);
      reference_multiply(f, 1, twiddle.limbs, twiddle.limbs, step.limbs);
    }
    if (twiddled) reference_multiply(f, 1, step.limbs, step.limbs, undoing.limbs);
  }
  batch input = reference_coefficients(f, &staged, number_power(f, root, parts), one);
  for (uint64_t i = 0; i < p->recipe.length; i++) {
    mpn_copyi(batch_at(&p->operands[INPUT], i, column), batch_at(&input, i / parts, i % parts), f->limbs);
  }
  free(staged.limbs);
  free(input.limbs);
}

static void check_stages(task *t, const specimen *s, uint32_t operation, uint64_t log_length) {
  batch edges = edge_values(&s->reference, &t->dice);
  problem p = chosen_problem(&t->dice, s, operation, 1ULL << log_length, 2 * (log_length + 1));
  for (uint64_t column = 0; column < p.recipe.batch; column++) {
    aim_at_stage(&p, &t->dice, &edges, 1ULL << column / 2, column % 2, column);
  }
  free(edges.limbs);
  check_chosen(t, &p, BY_EFFORT(0, 1, 2, 3));
}

// The largest size is past a GPU's kernel for small jobs.
static void stages_task(task *t) {
  const specimen *s = specimen_at(t->index % PRIME_SPECIMENS);
  const uint64_t turn = t->index / PRIME_SPECIMENS, is_wide = s->reference.limbs > 1;
  const bool is_main = t->index % PRIME_SPECIMENS < MAIN_SPECIMENS;
  const uint64_t logs[] = {is_main ? BY_EFFORT(9, 11, 13, 16) - 3 * is_wide : 8, 5};
  if (field_is_selected(s))
    check_stages(t, s, ZKPOLY_OP_NTT + turn % 2, smaller(logs[turn / 2], s->reference.two_adicity));
}

void test_carries_in_stages(void) { run_tasks(PRIME_SPECIMENS * BY_EFFORT(1, 4, 4, 4), stages_task); }

void check_carries(task *t, const specimen *s) {
  if (!field_is_selected(s)) return;
  for (uint64_t turn = 0; turn < COUNT_OF(pair_operations); turn++) check_pairs(t, s, turn);
  for (uint32_t operation = ZKPOLY_OP_NTT; operation <= ZKPOLY_OP_INTT; operation++) check_stages(t, s, operation, 7);
}
