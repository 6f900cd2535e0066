// The multipliers of a pass, which each thread makes as it goes.
//
// The lines of a block give the outputs whose index is r modulo the number of blocks, where the residue r is the
// block's number with its bits reversed. A line's butterflies evaluate its rows at z w^t, for
// z = (ratio root^r)^offsets. An inverse transform ends by scaling index i by ratio^i / size.
#include "cpu/transform.h"

pass_scratch take_pass_scratch(const transform *self, arena *from) {
  const algebra *a = &self->base.algebra;
  size_t rows = (size_t)1 << self->most_stages;
  pass_scratch own = {.shift = strip_take(a, from, 1, 1)};
  own.spare = strip_take(a, from, 1, 1);
  own.vectors = strip_take(a, from, self->tile_vectors, 1);
  own.twiddles = arena_take(from, self->twiddle_bytes);
  own.scales = strip_take(a, from, self->base.work.kind == JOB_INVERSE ? rows + 2 : 0, 1);
  return own;
}

static void copy_circle_twiddles(const pass_run *work, const twiddle_table *table, const residues *residue) {
  const algebra *a = &work->self->base.algebra;
  uint64_t nodes[MAX_LANES];
  for (unsigned i = 0; i < (table->varying ? a->lanes : 1); i++) {
    nodes[i] = work->pass->count[BLOCK] + reverse_bits(residue->of_lane[i], work->pass->block_bits);
  }
  a->kernels->copy_twiddles(a->modulus, table, work->self->base.shared_table, nodes);
}

void make_pass_twiddles(const pass_run *work, const pass_scratch *own, const twiddle_table *table,
                        const residues *residue, const void *scale) {
  const transform *self = work->self;
  const algebra *a = &self->base.algebra;
  if (self->base.work.on_circle) {
    copy_circle_twiddles(work, table, residue);
    return;
  }
  unsigned offset_bits = work->pass->offset_bits;
  uint64_t low[MAX_LANES] = {0}, high[MAX_LANES], any_high = 0;
  for (unsigned i = 0; i < a->lanes; i++) {
    low[i] = (residue->of_lane[i] << offset_bits) % (1U << LOW_POWER_BITS);
    high[i] = residue->of_lane[i] << offset_bits >> LOW_POWER_BITS;
    any_high |= high[i];
  }
  strip z = own->shift;
  a->kernels->pick_lanes(z.data, self->low_powers.data, low);
  if (any_high) multiply_by_powers(a, z, ladder_above(a, self->root, LOW_POWER_BITS), high, own->spare);
  if (work->ratio && self->base.work.kind == JOB_FORWARD) {
    strip_multiply(a, z, z, strip_at(a, work->ratio->rungs, offset_bits), 1);
  }
  a->kernels->make_twiddles(a->modulus, table, z.data, scale);
}

strip first_scale(const pass_run *work, const pass_scratch *own, const residues *residue) {
  const algebra *a = &work->self->base.algebra;
  if (!work->ratio) return work->self->inverse_size;
  strip scale = strip_copy(a, own->scales, work->self->inverse_size, 1);
  return multiply_by_powers(a, scale, *work->ratio, residue->of_lane, own->spare);
}

ladder row_ladder(const pass_run *work) {
  ladder steps = ladder_above(&work->self->base.algebra, *work->ratio, work->pass->block_bits);
  steps.reversed = true;
  return steps;
}
