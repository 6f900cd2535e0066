#include "plugin/tour/stops.h"

#include "plugin/conformance/recipes.h"
#include "support/bits.h"

static uint32_t draw_transform(dice *d) { return (uint32_t)PICK(d, ZKPOLY_OP_NTT, ZKPOLY_OP_INTT, ZKPOLY_OP_EXTEND); }

// Half a megabyte in columns of more than a tile, which the small caches do not hold.
static recipe draw_long_transform(dice *d) {
  const specimen *s = specimen_at(roll(d, WIDTH_SPECIMENS));
  const uint64_t log_elements = 19 - ceil_log2(s->reference.element_bytes), log_batch = roll(d, 5);
  recipe r = recipe_sized(d, s, (uint32_t)PICK(d, ZKPOLY_OP_NTT, ZKPOLY_OP_INTT), 1ULL << (log_elements - log_batch),
                          (1ULL << log_batch) + one_in(d, 4));
  r.pattern = PATTERN_RANDOM;
  return r;
}

static recipe draw_recipe(dice *d, uint64_t turn) {
  const specimen *prime = specimen_at(roll(d, WIDTH_SPECIMENS)), *any = typical_specimen(roll(d, TYPICAL_SPECIMENS));
  if (one_in(d, 4)) any = specimen_at(PRIME_SPECIMENS + roll(d, ALL_SPECIMENS - PRIME_SPECIMENS));
  if (turn % 10 == 0) return draw_long_transform(d);
  if (turn % 10 == 1) return recipe_on_circle(d, roll(d, 12), 15);
  if (turn % 10 < 5) return recipe_draw(d, prime, draw_transform(d), 15);
  if (turn % 10 < 7) return recipe_draw(d, any, (uint32_t)PICK(d, ZKPOLY_OP_EVALUATE, ZKPOLY_OP_QUOTIENT), 12);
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
