#include "plugin/tour/stops.h"

#include "plugin/conformance/recipes.h"
#include "support/bits.h"

static uint32_t draw_transform(dice *d) { return (uint32_t)PICK(d, ZKPOLY_OP_NTT, ZKPOLY_OP_INTT, ZKPOLY_OP_EXTEND); }

// Columns of more than a tile. Those of 31 bits add up to more than the small caches hold, so that passes are fused.
static recipe draw_long_transform(dice *d, const specimen *s) {
  const bool fuses = s->reference.element_bytes == 4;
  const uint64_t log_elements = 19 + fuses - ceil_log2(s->reference.element_bytes), log_batch = roll(d, fuses ? 8 : 5);
  recipe r = recipe_sized(d, s, (uint32_t)PICK(d, ZKPOLY_OP_NTT, ZKPOLY_OP_INTT), 1ULL << (log_elements - log_batch),
                          (1ULL << log_batch) + one_in(d, 4));
  r.pattern = PATTERN_RANDOM;
  return r;
}

// Enough work for the matrix kernels to pay, with as many points as fill each of their tiles.
static recipe draw_long_evaluation(dice *d, const specimen *s) {
  const reference_field *f = &s->reference;
  const uint64_t words = (uint64_t)f->element_bytes / 4 * f->degree, log_batch = PICK(d, 0, 3, 6);
  recipe r = recipe_sized(d, s, ZKPOLY_OP_EVALUATE, 1ULL << (15 - ceil_log2(words) / 2 - log_batch), 1ULL << log_batch);
  r.point_count = larger((8ULL << roll(d, 4)) / words, 1);
  r.flags = one_in(d, 3) ? ZKPOLY_PLAN_FROM_VALUES : 0;
  r.pattern = PATTERN_RANDOM;
  return r;
}

static recipe draw_recipe(dice *d, uint64_t turn) {
  const specimen *prime = specimen_at(roll(d, WIDTH_SPECIMENS)), *any = typical_specimen(roll(d, TYPICAL_SPECIMENS));
  if (one_in(d, 4)) any = specimen_at(PRIME_SPECIMENS + roll(d, ALL_SPECIMENS - PRIME_SPECIMENS));
  const uint64_t kind = turn % 20;
  if (kind < 2) return draw_long_transform(d, kind && one_in(d, 2) ? specimen_at(0) : prime);
  if (kind < 3)
    return draw_long_evaluation(d, one_in(d, 2) ? prime : typical_specimen(roll(d, 2ULL * WIDTH_SPECIMENS)));
  if (kind < 5) return recipe_on_circle(d, roll(d, 12), 15);
  if (kind < 11)
    return recipe_draw(d, one_in(d, 4) ? specimen_at(roll(d, PRIME_SPECIMENS)) : prime, draw_transform(d), 15);
  if (kind < 14) return recipe_draw(d, any, (uint32_t)PICK(d, ZKPOLY_OP_EVALUATE, ZKPOLY_OP_QUOTIENT), 12);
  return recipe_draw(d, any, ZKPOLY_OP_ADD + (uint32_t)roll(d, OPERATION_COUNT + 1 - ZKPOLY_OP_ADD), 13);
}

recipe draw_stop(task *t, uint64_t stop, arrangement *a) {
  t->index = stop;
  t->dice = dice_for(0, stop);
  *a = arrangement_draw(&t->dice);
  for (operand role = INPUT; role < OPERAND_COUNT; role++) a->of[role].space = ZKPOLY_SPACE_DEVICE;
  // A workspace of the caller's would be written beforehand, and so hide a read of what nothing wrote.
  a->own_workspace = one_in(&t->dice, 4);
  return draw_recipe(&t->dice, stop / CARD_COUNT);
}
