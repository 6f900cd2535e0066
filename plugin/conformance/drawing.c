#include "plugin/conformance/drawing.h"

#include <stdlib.h>

#include "support/bits.h"

// Words near 0, p and powers of two, and long runs of bits, which is where rare carries are.
static void boundary_integer(const reference_field *f, dice *d, mp_limb_t *x) {
  unsigned bits = 8 * f->element_bytes;
  mpn_zero(x, f->limbs);
  uint64_t kind = roll(d, 4);
  if (kind == 1) mpn_rshift(x, f->modulus.limbs, f->limbs, 1);
  for (uint64_t edges = kind < 2 ? 0 : 1 + roll(d, 3 * kind - 5); edges--;) {
    uint64_t edge = one_in(d, 2) ? 1 + roll(d, bits) : 32 * (1 + roll(d, bits / 32));
    for (unsigned k = 0; 64ULL * k < edge; k++) x[k] ^= UINT64_MAX >> (64 - smaller(64, edge - 64ULL * k));
  }
  reference_reduce(f, x, x);
  number step = {{roll(d, 3)}};
  (one_in(d, 2) ? reference_add : reference_subtract)(f, 1, x, x, step.limbs);
}

static void draw_integer(const reference_field *f, pattern kind, dice *d, mp_limb_t *x) {
  if (kind == PATTERN_LARGEST) {
    mpn_sub_1(x, f->modulus.limbs, f->limbs, 1);
  } else if (kind == PATTERN_BOUNDARY) {
    boundary_integer(f, d, x);
  } else {
    for (unsigned k = 0; k < f->limbs; k++) x[k] = roll_word(d);
    reference_reduce(f, x, x);
  }
}

typedef struct drawing {
  const reference_field *f;
  const batch *b;
  pattern kind;
  uint64_t seed;
} drawing;

static void draw_range(const void *argument, uint64_t begin, uint64_t end) {
  const drawing *job = argument;
  dice d = dice_for(job->seed, begin);
  for (uint64_t i = begin; i < end; i++) {
    // Whole elements that are zero, which parts drawn one by one would hardly give.
    if (job->kind == PATTERN_BOUNDARY && one_in(&d, 16)) continue;
    for (unsigned k = 0; k < job->b->degree; k++)
      draw_integer(job->f, job->kind, &d, batch_at(job->b, i, 0) + k * job->f->limbs);
  }
}

batch draw_batch(const recipe *r, unsigned purpose, uint64_t rows, uint64_t columns, unsigned degree) {
  const reference_field *f = &r->field->reference;
  batch b = batch_create(f, rows, columns, degree);
  reference_for_ranges(f, rows * columns, draw_range,
                       &(drawing){f, &b, r->pattern, dice_for(r->data_seed, purpose).state});
  return b;
}

number draw_number(const reference_field *f, dice *d, unsigned degree) {
  number x = {{0}};
  pattern kind = one_in(d, 4) ? PATTERN_BOUNDARY : PATTERN_RANDOM;
  for (unsigned k = 0; k < degree; k++) draw_integer(f, kind, d, x.limbs + k * f->limbs);
  return x;
}

void select_pairs(problem *p, dice *d) {
  const recipe *r = &p->recipe;
  batch grid = p->operands[OUTPUT];
  p->pairs = reference_allocate(r->pair_count, sizeof *p->pairs);
  p->operands[OUTPUT] = batch_create(&r->field->reference, r->pair_count, 1, grid.degree);
  for (uint64_t i = 0; i < r->pair_count; i++) {
    p->pairs[i].polynomial = (uint32_t)roll(d, r->batch);
    p->pairs[i].point = (uint32_t)roll(d, r->point_count);
    mpn_copyi(batch_at(&p->operands[OUTPUT], i, 0), batch_at(&grid, p->pairs[i].point, p->pairs[i].polynomial),
              grid.element_limbs);
  }
  free(grid.limbs);
}
