// Which tile a block of the transform takes next, and which of its elements each thread holds.
#pragma once

#include "gpu/kernels/platform.cuh"
#include "gpu/kernels/transform.h"

struct alignas(16) Tile {
  uint32_t index, column;
  uint32_t pass; // NO_TILE when the work is done
  uint32_t group;
};
constexpr uint32_t NO_TILE = 2;

// A thread's part in one step. Every member is a sum over the thread's bits.
struct alignas(16) Share {
  uint32_t index, column;
  uint32_t slots; // to write in the low half, to read in the high
  uint32_t record;
};

// The block's shared memory after the slots.
struct Board {
  Tile tiles[2]; // this one and the next, alternately

  DEVICE Share *maps() { return reinterpret_cast<Share *>(this + 1); }

  // Steps are numbered through both passes.
  DEVICE void draw_maps(const transform_arguments &arguments) {
    const unsigned first_steps = arguments.passes[0].step_count;
    const unsigned steps = first_steps + (arguments.counters ? arguments.passes[1].step_count : 0);
    for (unsigned entry = thread_index(); entry < steps * TRANSFORM_MAP_ENTRIES; entry += block_threads()) {
      const unsigned number = entry / TRANSFORM_MAP_ENTRIES, part = entry % TRANSFORM_MAP_ENTRIES;
      const unsigned thread = part < 32 ? part : (part - 32) * 32, second = number >= first_steps;
      const transform_step &step = arguments.passes[second].steps[number - second * first_steps];
      uint64_t coordinate = 0;
      uint32_t slots = 0, record = 0;
      UNROLLED for (int bit = TRANSFORM_MOST_THREAD_BITS - 1; bit >= 0; bit--) {
        const uint32_t set = thread >> bit & 1;
        coordinate |= uint64_t{set} << step.thread_bit[bit];
        slots += set * (step.write_slot[bit] | uint32_t{step.read_slot[bit]} << 16);
        if (step.twiddle_thread_bits >> bit & 1) record = 2 * record + set;
      }
      maps()[entry] = {static_cast<uint32_t>(coordinate), static_cast<uint32_t>(coordinate >> 32), slots, record};
    }
  }

  DEVICE Share share(unsigned step, const Tile &tile) {
    const Share *map = maps() + step * TRANSFORM_MAP_ENTRIES;
    const Share lane = map[thread_index() % 32], warp = map[32 + thread_index() / 32];
    return {tile.index + lane.index + warp.index, tile.column + lane.column + warp.column, lane.slots + warp.slots,
            lane.record + warp.record};
  }
};

// Fused passes take tiles by ticket, so a block only waits for tiles that running blocks hold, however few can run.
// The first warp's results are joined by OR.
DEVICE uint32_t take_ticket(const transform_arguments &arguments, uint32_t turn) {
  if (!arguments.counters) return block_index() + turn * grid_blocks();
  return thread_index() == 0 ? counter_take(arguments.counters) : 0;
}

// The first warp does this together, each lane placing one bit of the tile's number.
DEVICE void announce_tile(const transform_arguments &arguments, uint32_t ticket, Tile &announced) {
  if (warp_any(thread_index() >= 32)) return;
  ticket = warp_or(ticket);
  Tile tile = {0, 0, 0, ticket >> arguments.group_bits};
  if (arguments.counters && tile.group >= arguments.lag) {
    // The first pass runs alone for `lag` groups, then the two alternate, then the second finishes alone.
    const uint32_t since = tile.group - arguments.lag;
    const bool alternating = since < 2 * (arguments.groups - arguments.lag);
    tile.pass = alternating ? since % 2 : 1;
    tile.group = !alternating ? tile.group - arguments.groups : since / 2 + (tile.pass ? 0 : arguments.lag);
  }
  const uint32_t within = ticket & ((1u << arguments.group_bits) - 1);
  const uint32_t number = within | tile.group / arguments.column_groups << arguments.group_bits;
  const uint64_t bit = uint64_t{number >> thread_index() & 1} << arguments.passes[tile.pass].outer_bit[thread_index()];
  tile.index = warp_or(static_cast<uint32_t>(bit));
  tile.column = warp_or(static_cast<uint32_t>(bit >> 32)) | tile.group % arguments.column_groups
                                                                << arguments.column_shift;
  if (ticket >= arguments.tiles) tile.pass = NO_TILE;
  if (thread_index() == 0) announced = tile;
}

DEVICE uint32_t *finished_tiles(const transform_arguments &arguments, const Tile &tile) {
  return arguments.counters + 1 + tile.group;
}

DEVICE void await_first_pass(const transform_arguments &arguments, const Tile &tile) {
  while (warp_any(counter_acquire(finished_tiles(arguments, tile)) >> arguments.group_bits == 0)) spin_pause();
}
