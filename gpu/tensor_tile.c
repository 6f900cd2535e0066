#include "gpu/tensor_tile.h"

#include <string.h>

#include "support/bits.h"

// A tile's bits in the order of shared memory: those within a slot, the other passengers, and then the digit.
typedef struct layout {
  const route_request *request;
  const route_pass *pass;
  unsigned count;
  uint8_t bits[TENSOR_MOST_THREAD_BITS + TENSOR_SHARE_BITS];
  uint32_t offset[COORDINATE_BITS]; // in bytes, by coordinate bit
} layout;

// The bits of a slot's number move a quarter and a half of the way round the banks in turn, so that copies along the
// digit miss each other too. Returns the bytes used.
static unsigned lay_out(const tensor_pass *here, layout *tile) {
  const route_pass *pass = &here->pass;
  const unsigned passengers = count_bits(pass->tile) - pass->stages;
  unsigned extent = TENSOR_ELEMENT_BYTES;
  tile->count = count_bits(pass->tile);
  for (unsigned i = 0; i < tile->count; i++) {
    const unsigned bit = i < passengers ? here->passengers[i] : pass->low + i - passengers;
    const unsigned turn = LINE_BYTES >> (2 - i % 2);
    tile->bits[i] = (uint8_t)bit;
    tile->offset[bit] = i < TENSOR_SLOT_BITS ? TENSOR_ROW_OFFSET(1U << i) : extent + (turn - extent) % LINE_BYTES;
    extent += tile->offset[bit];
  }
  return extent;
}

// The coordinate bits for each bit of a number.
typedef struct bit_list {
  unsigned count;
  uint8_t bits[COORDINATE_BITS];
} bit_list;

static bit_list part_of(const uint8_t *bits, unsigned first, unsigned end) {
  bit_list list = {0};
  for (unsigned i = first; i < end; i++) list.bits[list.count++] = bits[i];
  return list;
}

static bit_set bits_at(const bit_list *list, unsigned number) {
  bit_set bits = 0;
  for (unsigned i = 0; i < list->count; i++) bits |= number >> i & 1 ? only_bit(list->bits[i]) : 0;
  return bits;
}

static uint32_t offset_at(const layout *tile, bit_set bits) {
  uint32_t offset = 0;
  for (; bits; bits &= bits - 1) offset += tile->offset[lowest_bit(bits)];
  return offset;
}

static uint64_t pitch_at(const placement *place, bit_set bits) {
  uint64_t pitch = 0;
  for (; bits; bits &= bits - 1) pitch += bit_pitch(place, lowest_bit(bits));
  return pitch;
}

static uint32_t entry_at(const layout *tile, const tensor_selector *by, bit_set bits) {
  const uint32_t index = (uint32_t)bits, frequency = (uint32_t)reverse_bits(index, tile->request->log_rows);
  return (index >> by->index_shift & by->index_mask) << by->frequency_bits |
         (frequency >> by->frequency_shift & by->frequency_mask);
}

typedef struct round_bits {
  bit_list slots, groups, warps;
} round_bits;

// The passengers take the lowest bits of a group's number, so that a warp's groups share their twiddles where they can.
static round_bits bits_of(const layout *tile, const tensor_step *round) {
  round_bits bits = {0};
  for (unsigned i = TENSOR_SLOT_BITS; i < tile->count; i++) {
    const bool is_slot = has_bit(bit_range(round->top - 1U, 2), tile->bits[i]);
    bit_list *other = bits.groups.count < 2 ? &bits.groups : &bits.warps, *list = is_slot ? &bits.slots : other;
    list->bits[list->count++] = tile->bits[i];
  }
  return bits;
}

static tensor_round describe_round(const layout *tile, const tensor_step *given, const round_bits *bits) {
  tensor_round round = {.stages = given->stages};
  for (unsigned k = 0; k < 4; k++) round.slot_offset[k] = offset_at(tile, bits_at(&bits->slots, k));
  for (unsigned k = 0; k < 3; k++) {
    const bit_set from = bits_at(&bits->groups, k), to = bits_at(&bits->groups, k + 1);
    round.steps[k].offset = (int32_t)(offset_at(tile, to) - offset_at(tile, from));
    round.steps[k].record =
        (int32_t)(entry_at(tile, &given->selector, to) - entry_at(tile, &given->selector, from)) * TENSOR_RECORD_BYTES;
  }
  for (unsigned k = 0; k < 1U << bits->warps.count; k++) {
    round.warps[k].offset = (int32_t)offset_at(tile, bits_at(&bits->warps, k));
    round.warps[k].record = (int32_t)entry_at(tile, &given->selector, bits_at(&bits->warps, k)) * TENSOR_RECORD_BYTES;
  }
  return round;
}

// Neighbouring lanes get neighbouring addresses. A warp copies its own part in the round if that splits no line.
static tensor_copy describe_copy(const layout *tile, const placement *place, const bit_list *round_warps) {
  const bit_set whole = tile->pass->tile, theirs = bits_at(round_warps, ~0U);
  tensor_copy copy = {.is_shared = bits_within(place, theirs, LINE_BYTES) != 0};
  uint8_t near[COORDINATE_BITS];
  const unsigned count = list_by_pitch(place, copy.is_shared ? whole : whole & ~theirs, near);
  const bit_list lanes[] = {part_of(near, 0, 2), part_of(near, 2, 4)}, turns = part_of(near, 4, 8);
  const bit_list warps = copy.is_shared ? part_of(near, 8, count) : *round_warps;
  for (unsigned k = 0; k < 8; k++) {
    copy.lane_pitch[k / 4][k % 4] = pitch_at(place, bits_at(&lanes[k / 4], k % 4));
    copy.lane_offset[k / 4][k % 4] = offset_at(tile, bits_at(&lanes[k / 4], k % 4));
    copy.bits[k] = near[k ^ 4];
  }
  for (unsigned k = 0; k < 1U << warps.count; k++) {
    copy.warp_pitch[k] = pitch_at(place, bits_at(&warps, k));
    copy.warp_offset[k] = offset_at(tile, bits_at(&warps, k));
  }
  memcpy(copy.bits + 8, warps.bits, warps.count);
  for (unsigned k = 0; k < 1U << turns.count; k++) copy.turn_offset[k] = offset_at(tile, bits_at(&turns, k));
  for (unsigned k = 0; k <= 1U << TENSOR_SHARE_BITS; k++) copy.turn_pitch[k] = pitch_at(place, bits_at(&turns, k));
  for (unsigned i = 0; i < turns.count; i++) {
    copy.advance[i] = bit_pitch(place, turns.bits[i]) - pitch_at(place, bits_at(&turns, (1U << i) - 1));
  }
  return copy;
}

static tensor_reach describe_reach(const layout *tile, const placement *place, const round_bits *bits) {
  tensor_reach reach = {.is_direct = true};
  for (unsigned i = 0; i < TENSOR_SLOT_BITS; i++) {
    reach.is_direct &= bit_pitch(place, tile->bits[i]) == (uint64_t)TENSOR_ELEMENT_BYTES << i;
  }
  for (unsigned k = 0; k < 4; k++) {
    reach.slot_pitch[k] = pitch_at(place, bits_at(&bits->slots, k));
    reach.step[k] =
        (int64_t)(pitch_at(place, bits_at(&bits->groups, k + 1)) - pitch_at(place, bits_at(&bits->groups, k)));
  }
  for (unsigned k = 0; k < 1U << bits->warps.count; k++)
    reach.warp_pitch[k] = pitch_at(place, bits_at(&bits->warps, k));
  return reach;
}

// Lanes take the rows of two slots.
static void describe_twist(const layout *tile, const round_bits *bits, const tensor_steps *all, unsigned number,
                           step_moment moment, tensor_twist *twist) {
  bit_list threads = part_of(tile->bits, 0, TENSOR_SLOT_BITS);
  threads.bits[threads.count++] = bits->groups.bits[0];
  memcpy(threads.bits + threads.count, bits->warps.bits, bits->warps.count);
  for (unsigned i = 0; i < threads.count + bits->warps.count; i++) {
    twist->thread_index[i] = (uint32_t)only_bit(threads.bits[i]);
    twist->thread_offset[i] = tile->offset[threads.bits[i]];
  }
  const bit_list turns = {TENSOR_SHARE_BITS, {bits->groups.bits[1], bits->slots.bits[0], bits->slots.bits[1]}};
  for (unsigned k = 0; k < 1U << turns.count; k++) twist->turn_offset[k] = offset_at(tile, bits_at(&turns, k));
  for (const tensor_step *action = all->steps; action < all->steps + all->count; action++) {
    if (action->pass != number || action->moment != moment) continue;
    tensor_factor *factor = &twist->factors[twist->factor_count++];
    factor->selector = action->selector;
    for (unsigned k = 0; k < 1U << turns.count; k++) {
      const uint32_t entry = entry_at(tile, &action->selector, bits_at(&turns, k));
      factor->turn_offset[k] = TENSOR_POWER_OFFSET(entry);
    }
  }
}

static tensor_side describe_side(const layout *tile, const placement *place, const round_bits *bits) {
  return (tensor_side){.row_pitch = place->row_pitch,
                       .column_pitch = place->column_pitch,
                       .index_mask = (uint32_t)bit_range(0, place->index_bits),
                       .last_index = (uint32_t)(place->rows - 1),
                       .reversed_bits = place->reversed ? ~place->unreversed : 0,
                       .reversal_shift = 32 - ceil_log2(larger(place->rows, 2)),
                       .copy = describe_copy(tile, place, &bits->warps)};
}

// Blocks walk through the target in order, but those that read the same short input are neighbours.
static void number_tiles(const route_request *request, const route_pass *pass, tensor_launch *launch) {
  tensor_transform_arguments *arguments = &launch->arguments;
  const bit_set outside = bit_range(0, request->log_rows) & ~pass->tile;
  const bit_set distinct = outside & bit_range(0, pass->source->index_bits);
  arguments->column_shift = (uint8_t)count_bits(pass->tile >> FIRST_COLUMN_BIT);
  const uint64_t next_column = bit_pitch(pass->target, FIRST_COLUMN_BIT + arguments->column_shift);
  const unsigned repeats = list_by_pitch(pass->target, outside & ~distinct, arguments->outer_bit);
  arguments->group_bits = (uint8_t)(repeats + count_bits(bits_within(pass->target, distinct, next_column)));
  launch->outer_bits = repeats + list_by_pitch(pass->target, distinct, arguments->outer_bit + repeats);
}

void describe_tensor_pass(const route_request *request, const tensor_route *chosen, const tensor_steps *all,
                          unsigned number, tensor_launch *launch) {
  const tensor_pass *here = &chosen->passes[number];
  const route_pass *pass = &here->pass;
  tensor_transform_arguments *arguments = &launch->arguments;
  layout tile = {.request = request, .pass = pass};
  launch->shared_bytes = lay_out(here, &tile);
  launch->threads = (1U << tile.count) >> TENSOR_SHARE_BITS;
  arguments->tile_index = (uint32_t)pass->tile;
  arguments->tile_column = (uint32_t)(pass->tile >> FIRST_COLUMN_BIT);
  arguments->log_rows = (uint8_t)request->log_rows;
  arguments->is_last = !pass->low;
  arguments->backwards = number % 2;
  number_tiles(request, pass, launch);

  round_bits bits = {0};
  for (const tensor_step *action = all->steps; action < all->steps + all->count; action++) {
    if (action->pass != number || action->moment != STEP_ROUND) continue;
    const bit_set warps_before = bits_at(&bits.warps, ~0U);
    bits = bits_of(&tile, action);
    tensor_round *round = &arguments->rounds[arguments->round_count];
    *round = describe_round(&tile, action, &bits);
    round->is_shared = bits_at(&bits.warps, ~0U) != warps_before;
    if (!arguments->round_count) {
      arguments->source = describe_side(&tile, pass->source, &bits);
      describe_twist(&tile, &bits, all, number, STEP_BEFORE, &arguments->source.twist);
      round->is_shared = arguments->source.copy.is_shared && !arguments->source.twist.factor_count;
    }
    arguments->selectors[arguments->round_count++] = action->selector;
  }
  arguments->target = describe_side(&tile, pass->target, &bits);
  arguments->reach = describe_reach(&tile, pass->target, &bits);
  arguments->reach.is_direct &= !arguments->is_last && arguments->rounds[arguments->round_count - 1].stages;
  describe_twist(&tile, &bits, all, number, STEP_AFTER, &arguments->target.twist);
}
