#include "plugin/conformance/circle_problem.h"

#include <stdlib.h>

#include "fields/circle/reference.h"
#include "plugin/conformance/drawing.h"
#include "support/bits.h"

enum { LOG_ORDER = 31 };

static const number plonky3_generator = {{311014874, 1584694829}}, stwo_generator = {{2, 1268011823}};

// Has an order above the size, which is often the least such.
static number draw_point(const reference_field *f, dice *d, uint64_t size, unsigned *log_order) {
  *log_order = floor_log2(size) + 1 + (one_in(d, 2) ? 0 : (unsigned)roll(d, LOG_ORDER - floor_log2(size)));
  return reference_circle_power(f, stwo_generator, (one_in(d, 2) ? 1 : roll_word(d) | 1) << (LOG_ORDER - *log_order));
}

// Returns the power of order 2 size.
static number draw_generator(problem *p, dice *d, uint64_t size) {
  const reference_field *f = &p->recipe.field->reference;
  unsigned log_order = LOG_ORDER;
  p->degrees[ROOT] = p->recipe.other_root ? 2 : 0;
  p->scalars[ROOT] = p->recipe.other_root ? draw_point(f, d, size, &log_order) : plonky3_generator;
  number generator = reference_circle_power(f, p->scalars[ROOT], (1ULL << log_order) / (2 * size));
  return p->recipe.inverted_root ? reference_circle_power(f, generator, 2 * size - 1) : generator;
}

static reference_circle draw_domain(problem *p, dice *d, number generator, uint64_t size, scalar_role start) {
  const reference_field *f = &p->recipe.field->reference;
  reference_circle domain = {generator, reference_circle_power(f, generator, 4), size};
  if (p->recipe.coset == COSET_NONE || one_in(d, 2)) return domain;
  p->degrees[start] = 2;
  domain.start = p->scalars[start] = draw_point(f, d, size, &(unsigned){0});
  return domain;
}

static batch input_coefficients(problem *p, dice *d, number generator) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  if (r->operation != ZKPOLY_OP_INTT && !(r->flags & ZKPOLY_PLAN_FROM_VALUES))
    return batch_copy(f, &p->operands[INPUT]);
  reference_circle domain = draw_domain(p, d, generator, r->length, INPUT_START);
  return reference_circle_coefficients(f, &domain, &p->operands[INPUT]);
}

void solve_circle_transform(problem *p, dice *d, uint64_t columns) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  uint64_t blowup = larger(r->blowup, 1);
  number generator = draw_generator(p, d, r->length * blowup);
  p->operands[INPUT] = draw_batch(r, INPUT, r->input_length ? r->input_length : r->length, columns, 1);
  batch coefficients = input_coefficients(p, d, reference_circle_power(f, generator, blowup));
  if (r->operation == ZKPOLY_OP_INTT) {
    p->operands[OUTPUT] = coefficients;
    return;
  }
  reference_circle domain = draw_domain(p, d, generator, r->length * blowup, OUTPUT_START);
  p->operands[OUTPUT] = reference_circle_values(f, &domain, &coefficients);
  if (r->flags & ZKPOLY_PLAN_KEEP_COEFFICIENTS) p->operands[COEFFICIENTS] = batch_copy(f, &coefficients);
  free(coefficients.limbs);
}

// Any pair will do, but Lagrange's formula divides by zero at an x of the domain, whatever the y.
static void draw_coordinates(const problem *p, dice *d, number generator, number *x, number *y) {
  const reference_field *f = &p->recipe.field->reference;
  *x = draw_number(f, d, f->degree);
  *y = draw_number(f, d, f->degree);
  if (one_in(d, 2)) return;
  reference_circle domain = {p->degrees[INPUT_START] ? p->scalars[INPUT_START] : generator,
                             reference_circle_power(f, generator, 4), p->recipe.length};
  number inside = reference_circle_point(f, &domain, roll(d, domain.size));
  *x = (number){{inside.limbs[0]}};
  if (!one_in(d, 3)) *y = (number){{inside.limbs[1]}};
}

void solve_circle_evaluation(problem *p, dice *d) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  batch *points = &p->operands[POINTS], *grid = &p->operands[OUTPUT];
  p->operands[INPUT] = draw_batch(r, INPUT, r->length, r->batch, 1);
  *points = batch_create(f, 2 * r->point_count, 1, f->degree);
  *grid = batch_create(f, r->point_count, r->batch, f->degree);
  number generator = r->flags & ZKPOLY_PLAN_FROM_VALUES ? draw_generator(p, d, r->length) : plonky3_generator;
  batch coefficients = input_coefficients(p, d, generator);
  for (uint64_t q = 0; q < r->point_count; q++) {
    number x, y;
    draw_coordinates(p, d, generator, &x, &y);
    mpn_copyi(batch_at(points, 2 * q, 0), x.limbs, points->element_limbs);
    mpn_copyi(batch_at(points, 2 * q + 1, 0), y.limbs, points->element_limbs);
    for (uint64_t b = 0; b < r->batch; b++) {
      mpn_copyi(batch_at(grid, q, b), reference_circle_evaluate(f, &coefficients, b, x, y).limbs, grid->element_limbs);
    }
  }
  if (r->montgomery) reference_rescale(f, points, f->radix);
  if (r->pair_count) select_pairs(p, d);
  free(coefficients.limbs);
}
