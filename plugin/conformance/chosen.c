#include "plugin/conformance/chosen.h"

#include <stdlib.h>

problem chosen_problem(dice *d, const specimen *s, uint32_t operation, uint64_t length, uint64_t batch_size) {
  const reference_field *f = &s->reference;
  const bool transforms = operation <= ZKPOLY_OP_INTT;
  problem p = {.recipe = {.field = s,
                          .operation = operation,
                          .length = length,
                          .batch = batch_size,
                          .montgomery = one_in(d, 2),
                          .pattern = PATTERN_BOUNDARY}};
  p.operands[INPUT] = batch_create(f, length, batch_size, 1);
  if (!transforms) p.operands[SECOND] = batch_create(f, length, batch_size, 1);
  if (transforms) p.scalars[ROOT] = reference_root(f, length);
  p.scalars[SHIFT] = number_from_integer(f, 1);
  return p;
}

static batch solve(const problem *p) {
  const recipe *r = &p->recipe;
  const reference_field *f = &r->field->reference;
  const batch *input = &p->operands[INPUT];
  if (r->operation == ZKPOLY_OP_NTT)
    return reference_values(f, input, r->length, p->scalars[ROOT], p->scalars[SHIFT], 1);
  if (r->operation == ZKPOLY_OP_INTT) return reference_coefficients(f, input, p->scalars[ROOT], p->scalars[SHIFT]);
  batch out = batch_copy(f, input);
  for (uint64_t i = 0; i < out.rows * out.columns; i++) {
    mp_limb_t *x = batch_at(&out, i, 0);
    const mp_limb_t *y = batch_at(&p->operands[SECOND], i, 0);
    if (r->operation == ZKPOLY_OP_ADD) reference_add(f, 1, x, x, y);
    if (r->operation == ZKPOLY_OP_SUBTRACT) reference_subtract(f, 1, x, x, y);
    if (r->operation == ZKPOLY_OP_MULTIPLY) reference_multiply(f, 1, x, x, y);
  }
  if (r->operation == ZKPOLY_OP_MULTIPLY && r->montgomery) reference_rescale(f, &out, f->radix_inverse);
  return out;
}

void check_chosen(task *t, problem *p, uint64_t count) {
  p->operands[OUTPUT] = solve(p);
  check_arranged(t, p, arrangement_plain());
  while (count--) check_arranged(t, p, arrangement_draw(&t->dice));
  problem_free(p);
}
