#include "plugin/conformance/problem.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/conformance/circle_problem.h"
#include "plugin/conformance/drawing.h"
#include "support/bits.h"

enum { HORNER_LIMIT = 24, POINT_COSETS = 4, SPECIAL_POINTS = 8, SOLVED_COLUMNS = 4 };

static const number one = {{1}};

// Of the base field or the extension, and sometimes absent if it may be.
static void draw_scalar(problem *p, dice *d, scalar_role role, bool optional) {
  const reference_field *f = &p->recipe.field->reference;
  if (optional && one_in(d, 4)) return;
  p->degrees[role] = one_in(d, 4) ? 1 : f->degree;
  p->scalars[role] = draw_number(f, d, one_in(d, 8) ? 1 : p->degrees[role]);
}

static void draw_domain(problem *p, dice *d, uint64_t size) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  p->degrees[ROOT] = r->other_root;
  p->scalars[ROOT] = number_power(f, reference_root(f, size), r->other_root ? roll_word(d) | 1 : 1);
  p->degrees[SHIFT] = r->coset != COSET_NONE;
  if (r->coset == COSET_MINUS_ONE) p->scalars[SHIFT] = number_from_integer(f, -1);
  if (r->coset == COSET_GENERATOR) p->scalars[SHIFT] = f->generator;
  if (r->coset == COSET_IN_DOMAIN) p->scalars[SHIFT] = number_power(f, p->scalars[ROOT], roll_word(d));
  while (r->coset == COSET_RANDOM && number_equal(p->scalars[SHIFT] = draw_number(f, d, 1), (number){{0}})) continue;
}

static number solving_root(const problem *p) {
  return p->recipe.inverted_root ? number_invert(&p->recipe.field->reference, p->scalars[ROOT]) : p->scalars[ROOT];
}

// Sums of solved columns are solved too, and cost far less than transforms.
static void add_derived_columns(const reference_field *f, batch *b, uint64_t columns) {
  if (!b->limbs || b->columns == columns) return;
  batch wider = batch_create(f, b->rows, columns, 1);
  mpn_copyi(wider.limbs, b->limbs, (mp_size_t)(b->rows * b->columns * b->element_limbs));
  for (uint64_t column = b->columns; column < columns; column++) {
    reference_add(f, (unsigned)b->rows, batch_at(&wider, 0, column), batch_at(&wider, 0, column - 1),
                  batch_at(&wider, 0, column - b->columns));
  }
  free(b->limbs);
  *b = wider;
}

static void solve_transform(problem *p, dice *d, uint64_t columns) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  uint64_t size = r->operation == ZKPOLY_OP_EXTEND ? r->length * r->blowup : r->length;
  draw_domain(p, d, size);
  number root = solving_root(p);
  batch *input = &p->operands[INPUT];
  *input = draw_batch(r, INPUT, r->input_length ? r->input_length : r->length, columns, 1);
  if (r->operation == ZKPOLY_OP_INTT) {
    p->operands[OUTPUT] = reference_coefficients(f, input, root, p->scalars[SHIFT]);
    return;
  }
  batch interpolated = {0};
  if (r->flags & ZKPOLY_PLAN_FROM_VALUES)
    interpolated = reference_coefficients(f, input, number_power(f, root, r->blowup), one);
  const batch *coefficients = interpolated.limbs ? &interpolated : input;
  p->operands[OUTPUT] = reference_values(f, coefficients, size, root, p->scalars[SHIFT], 1);
  if (r->flags & ZKPOLY_PLAN_KEEP_COEFFICIENTS) p->operands[COEFFICIENTS] = batch_copy(f, coefficients);
  free(interpolated.limbs);
}

// Where the barycentric formula divides by zero, or nearly looks as if it should.
static number special_point(const problem *p, dice *d, number previous) {
  const reference_field *f = &p->recipe.field->reference;
  number in_subgroup = number_power(f, p->scalars[ROOT], one_in(d, 2) ? 3 : roll_word(d));
  number in_domain = number_multiply(f, p->scalars[SHIFT], in_subgroup), above_domain = in_domain;
  above_domain.limbs[(f->degree - 1) * f->limbs] = 1;
  number choices[] = {{{0}},
                      one,
                      number_from_integer(f, -1),
                      p->scalars[SHIFT],
                      in_subgroup,
                      in_domain,
                      in_domain,
                      previous,
                      draw_number(f, d, 1),
                      f->degree > 1 ? above_domain : one};
  return choices[roll(d, COUNT_OF(choices))];
}

// Many points are drawn from a few random cosets, so that transforms can stand in for Horner's rule.
static void evaluate_on_cosets(const problem *p, dice *d, const batch *coefficients, const batch *grid) {
  const reference_field *f = &p->recipe.field->reference;
  uint64_t size = (uint64_t)1 << smaller(ceil_log2(grid->rows) - 1, f->two_adicity);
  number root = reference_root(f, size);
  batch identity = batch_create(f, 2, 1, 1);
  batch_at(&identity, 1, 0)[0] = 1;
  for (unsigned turn = 0; turn < POINT_COSETS; turn++) {
    number shift = draw_number(f, d, f->degree);
    batch points = reference_values(f, &identity, size, root, shift, f->degree);
    batch values = reference_values(f, coefficients, size, root, shift, f->degree);
    for (uint64_t q = turn; q < grid->rows; q += POINT_COSETS) {
      uint64_t i = roll(d, size);
      mpn_copyi(batch_at(&p->operands[POINTS], q, 0), batch_at(&points, i, 0), grid->element_limbs);
      for (uint64_t b = 0; b < grid->columns; b++)
        mpn_copyi(batch_at(grid, q, b), batch_at(&values, i, b), grid->element_limbs);
    }
    free(points.limbs);
    free(values.limbs);
  }
  free(identity.limbs);
}

static void solve_evaluation(problem *p, dice *d) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  batch *input = &p->operands[INPUT], *points = &p->operands[POINTS], *grid = &p->operands[OUTPUT], interpolated = {0};
  *input = draw_batch(r, INPUT, r->length, r->batch, 1);
  *points = batch_create(f, r->point_count, 1, f->degree);
  *grid = batch_create(f, r->point_count, r->batch, f->degree);
  if (r->flags & ZKPOLY_PLAN_FROM_VALUES) {
    draw_domain(p, d, r->length);
    interpolated = reference_coefficients(f, input, solving_root(p), p->scalars[SHIFT]);
  }
  const batch *coefficients = interpolated.limbs ? &interpolated : input;
  bool many = r->point_count > HORNER_LIMIT;
  if (many) evaluate_on_cosets(p, d, coefficients, grid);
  number point = one;
  for (uint64_t turn = 0; turn < (many ? SPECIAL_POINTS : r->point_count); turn++) {
    uint64_t q = many ? roll(d, r->point_count) : turn;
    point = many || (turn && one_in(d, 2)) || one_in(d, 8) ? special_point(p, d, point) : draw_number(f, d, f->degree);
    mpn_copyi(batch_at(points, q, 0), point.limbs, points->element_limbs);
    for (uint64_t b = 0; b < r->batch; b++)
      mpn_copyi(batch_at(grid, q, b), reference_horner(f, coefficients, b, point).limbs, grid->element_limbs);
  }
  if (r->montgomery) reference_rescale(f, points, f->radix);
  if (r->pair_count) select_pairs(p, d);
  free(interpolated.limbs);
}

typedef void (*binary_operation)(const reference_field *, unsigned, mp_limb_t *, const mp_limb_t *, const mp_limb_t *);

static void combine(const reference_field *f, const batch *out, binary_operation operation, const batch *other) {
  for (uint64_t i = 0; i < out->rows * out->columns; i++)
    operation(f, out->degree, batch_at(out, i, 0), batch_at(out, i, 0), batch_at(other, i, 0));
}

static void solve_quotient(problem *p, dice *d) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  draw_domain(p, d, r->length);
  draw_scalar(p, d, FACTOR, true);
  draw_scalar(p, d, CHALLENGE, false);
  draw_scalar(p, d, POINT, false);
  if (number_equal(number_power(f, p->scalars[POINT], r->length), number_power(f, p->scalars[SHIFT], r->length)))
    p->scalars[POINT] = (number){{0}};
  p->operands[INPUT] = draw_batch(r, INPUT, r->length, r->batch, 1);
  p->operands[OPENINGS] = draw_batch(r, OPENINGS, 1, r->batch, f->degree);
  p->operands[OUTPUT] = reference_quotient(f, &p->operands[INPUT], &p->operands[OPENINGS], solving_root(p),
                                           p->scalars[SHIFT], p->scalars[POINT], p->scalars[CHALLENGE]);
  reference_scale_rows(f, &p->operands[OUTPUT], p->scalars[FACTOR], one);
  if (!(r->flags & ZKPOLY_PLAN_ACCUMULATE)) return;
  p->accumulated = draw_batch(r, OUTPUT, r->length, 1, f->degree);
  combine(f, &p->operands[OUTPUT], reference_add, &p->accumulated);
}

static void solve_pointwise(problem *p, dice *d) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  uint32_t op = r->operation;
  bool multiplies = op == ZKPOLY_OP_MULTIPLY || op == ZKPOLY_OP_MULTIPLY_SUBTRACT;
  operand last = op > ZKPOLY_OP_MULTIPLY_SUBTRACT ? INPUT : SECOND;
  if (op == ZKPOLY_OP_MULTIPLY_SUBTRACT) last = THIRD;
  for (operand role = INPUT; role <= last; role++)
    p->operands[role] = draw_batch(r, role, r->length, r->batch, f->degree);
  if (multiplies || op == ZKPOLY_OP_SCALE) draw_scalar(p, d, FACTOR, true);
  if (op == ZKPOLY_OP_SCALE) draw_scalar(p, d, SHIFT, true);

  batch *out = &p->operands[OUTPUT];
  *out = batch_copy(f, &p->operands[INPUT]);
  // A product or an inverse of stored words is off by a power of the radix.
  if (r->montgomery && (multiplies || op == ZKPOLY_OP_INVERT)) reference_rescale(f, out, f->radix_inverse);
  if (op == ZKPOLY_OP_ADD) combine(f, out, reference_add, &p->operands[SECOND]);
  if (op == ZKPOLY_OP_SUBTRACT) combine(f, out, reference_subtract, &p->operands[SECOND]);
  if (multiplies) combine(f, out, reference_multiply, &p->operands[SECOND]);
  if (op == ZKPOLY_OP_MULTIPLY_SUBTRACT) combine(f, out, reference_subtract, &p->operands[THIRD]);
  if (op == ZKPOLY_OP_INVERT) reference_invert_all(f, out);
  if (op == ZKPOLY_OP_TO_MONTGOMERY || (op == ZKPOLY_OP_INVERT && r->montgomery)) reference_rescale(f, out, f->radix);
  if (op == ZKPOLY_OP_FROM_MONTGOMERY) reference_rescale(f, out, f->radix_inverse);
  reference_scale_rows(f, out, p->scalars[FACTOR], p->scalars[SHIFT]);
}

// Everything is solved on the stored words, since the form makes no difference to what is linear in them.
problem problem_solve(const recipe *r) {
  problem p = {.recipe = *r, .scalars = {one, one, one, one, one}};
  dice d = {r->scalar_seed};
  bool on_circle = r->flags & ZKPOLY_PLAN_CIRCLE;
  if (r->operation <= ZKPOLY_OP_EXTEND) {
    (on_circle ? solve_circle_transform : solve_transform)(
        &p, &d, r->pattern == PATTERN_RANDOM ? smaller(r->batch, SOLVED_COLUMNS) : r->batch);
    for (operand role = INPUT; role < OPERAND_COUNT; role++)
      add_derived_columns(&r->field->reference, &p.operands[role], r->batch);
  } else if (r->operation == ZKPOLY_OP_EVALUATE) {
    (on_circle ? solve_circle_evaluation : solve_evaluation)(&p, &d);
  } else if (r->operation == ZKPOLY_OP_QUOTIENT) {
    solve_quotient(&p, &d);
  } else {
    solve_pointwise(&p, &d);
  }
  return p;
}

void problem_free(problem *p) {
  for (operand role = INPUT; role < OPERAND_COUNT; role++) free(p->operands[role].limbs);
  free(p->accumulated.limbs);
  free(p->pairs);
}

problem problem_mirror(const problem *p) {
  problem mirror = *p;
  mirror.recipe.operation = p->recipe.operation == ZKPOLY_OP_NTT ? ZKPOLY_OP_INTT : ZKPOLY_OP_NTT;
  mirror.operands[INPUT] = p->operands[OUTPUT];
  mirror.operands[OUTPUT] = p->operands[INPUT];
  return mirror;
}
