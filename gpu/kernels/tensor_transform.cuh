// One pass of a 256-bit transform, one tile a block: copy in, twist, rounds on tensor cores, reduce, copy out.
#pragma once

#include "gpu/kernels/tensor_rounds.cuh"
#include "gpu/kernels/tile_access.cuh"

template <class F>
struct TensorTile {
  using Element = typename F::Element;
  static constexpr int PACKET_BITS = TENSOR_SHARE_BITS + 1, HALF_SHARE = 1 << (TENSOR_SHARE_BITS - 1);

  const tensor_transform_arguments &arguments;
  char *const slots = static_cast<char *>(shared_memory());
  uint32_t index, column;

  DEVICE explicit TensorTile(const tensor_transform_arguments &given) : arguments(given) {
    const uint32_t block = arguments.backwards ? grid_blocks() - 1 - block_index() : block_index();
    const uint32_t group = block >> arguments.group_bits, lane = thread_index() % 32;
    const uint32_t number = block + ((group / arguments.column_groups - group) << arguments.group_bits);
    index = warp_or((number >> lane & 1) << arguments.outer_bit[lane]);
    column = group % arguments.column_groups << arguments.column_shift;
  }

  // The sum of the weights of this thread's bits, by products, which take fewer instructions than masks.
  static DEVICE uint32_t mine(const uint32_t *weights) {
    uint32_t sum = 0;
    UNROLLED for (int bit = 0; bit < TENSOR_MOST_THREAD_BITS; bit++) {
      sum += as_written(thread_index() >> bit & 1) * weights[bit];
    }
    return sum;
  }

  // Calls access(turn, address, exists) for each of a thread's packets.
  template <class Access>
  DEVICE void for_packets(const transform_side &side, const tensor_deal &deal, Access access) const {
    const Coordinate first = {index + mine(deal.index), column + mine(deal.column)};
    auto exists = [&](int turn) { return register_exists<PACKET_BITS>(side, first, arguments.last_column, turn); };
    sweep_registers<PACKET_BITS>(side, side.base + offset_of(side, first) + thread_index() % 2 * 16, exists, access);
  }

  // A caller's elements may be aligned to only two words.
  template <int Alignment>
  DEVICE void copy_in() const {
    Words<4> packets[1 << PACKET_BITS];
    for_packets(arguments.source, arguments.loads, [&](int turn, const char *address, bool exists) {
      packets[turn] = exists ? Words<4>::gather<Alignment, Cache::SkipL1>(address, 4 * Alignment) : Words<4>{};
    });
    char *first = slots + mine(arguments.loads.offset);
    UNROLLED for (int turn = 0; turn < 1 << PACKET_BITS; turn++) {
      packets[turn].scatter<4, Cache::Default>(first + weigh<PACKET_BITS>(turn, arguments.loads.turn_offset), 0);
    }
  }

  template <int Alignment>
  DEVICE void copy_out() const {
    const char *first = slots + mine(arguments.stores.offset);
    block_barrier();
    for_packets(arguments.target, arguments.stores, [&](int turn, char *address, bool exists) {
      const Words<4> packet =
          Words<4>::gather<4, Cache::Default>(first + weigh<PACKET_BITS>(turn, arguments.stores.turn_offset), 0);
      if (exists) packet.scatter<Alignment, Cache::SkipL1>(address, 4 * Alignment);
    });
  }

  // Replaces each of a thread's elements by change(element, its place in a half). Halves keep the code small.
  template <class Change>
  DEVICE void for_whole_elements(Change change) const {
    char *first = slots + mine(arguments.elements.offset);
    block_barrier();
    ROLLED for (int half = 0; half < 2; half++, first += arguments.elements.turn_offset[TENSOR_SHARE_BITS - 1]) {
      UNROLLED for (int k = 0; k < HALF_SHARE; k++) {
        char *place = first + weigh<TENSOR_SHARE_BITS>(k, arguments.elements.turn_offset);
        change(Element::template gather<4, Cache::Default>(place, 16), k)
            .template scatter<4, Cache::Default>(place, 16);
      }
    }
  }

  // Turns differ only in bits of the digit, so an entry's number is linear in them. Leaves the elements below 2p.
  DEVICE void twist(const transform_twist &by, unsigned grid_bits) const {
    const F f(arguments.field);
    const uint32_t first = index + mine(arguments.elements.index);
    ROLLED for (unsigned number = 0; number < by.factor_count; number++, grid_bits = 0) {
      const transform_factor factor = by.factors[number];
      auto entry_at = [&](uint32_t at) {
        if (!grid_bits) return exponent_at(factor, at, arguments.log_rows);
        return (frequency_of(at) & factor.frequency_mask) +
               ((at >> factor.digit_shift & factor.digit_mask) << grid_bits);
      };
      const uint32_t entry = entry_at(first);
      uint32_t rise[TENSOR_SHARE_BITS];
      UNROLLED for (int bit = 0; bit < TENSOR_SHARE_BITS; bit++) rise[bit] = entry_at(by.register_index[bit]);
      Element powers[2 * HALF_SHARE];
      UNROLLED for (int turn = 0; turn < 2 * HALF_SHARE; turn++) {
        powers[turn] = look_up<F>(factor, entry + weigh<TENSOR_SHARE_BITS>(turn, rise));
      }
      for_whole_elements([&](const Element &x, int k) {
        const Element product = f.template loosely_times_known<1>(x, [&](int) { return powers[k]; });
        powers[k] = powers[HALF_SHARE + k];
        return product;
      });
    }
  }

  DEVICE void tighten() const {
    for_whole_elements([&](const Element &x, int) { return F(arguments.field).tighten(x); });
  }

  DEVICE uint32_t frequency_of(uint32_t at) const { return reversed_word(at) >> (32 - arguments.log_rows); }

  // The first of a round's records that this tile uses.
  DEVICE const char *records_of(const tensor_round &round) const {
    const uint32_t frequency = frequency_of(index) >> arguments.frequency_shift & arguments.frequency_mask;
    const uint32_t next_digit = (index & round.next_digit_mask) >> round.next_digit_shift;
    return round.records + (frequency + (next_digit << round.frequency_bits)) * TENSOR_RECORD_BYTES;
  }

  DEVICE void run_rounds() const {
    TensorRounds rounds(arguments);
    const unsigned warp = warp_or(thread_index() / 32);
    auto record_for = [&](const tensor_round &round) {
      return records_of(round) + (round.warps[warp].record + rounds.lane * 16);
    };
    const char *record = record_for(arguments.rounds[0]);
    rounds.fetch(record, 0, TENSOR_RECORD_MATRICES);
    ROLLED for (unsigned number = 0; number < arguments.round_count; number++) {
      // The compiler then knows that the warp agrees, and keeps the round's offsets in uniform registers.
      const tensor_round &round = arguments.rounds[warp_or(number)];
      auto fetch_next = [&] {
        if (number + 1 >= arguments.round_count) return;
        record = record_for((&round)[1]);
        rounds.fetch(record, 0, TENSOR_RECORD_MATRICES);
      };
      block_barrier();
      if (round.stages == 2) {
        rounds.run<2>(slots + round.warps[warp].offset, record, round, fetch_next);
      } else {
        rounds.run<1>(slots + round.warps[warp].offset, record, round, fetch_next);
      }
    }
  }
};

template <class F>
DEVICE void tensor_transform(const tensor_transform_arguments &arguments) {
  if constexpr (F::BYTES == TENSOR_ELEMENT_BYTES) {
    const TensorTile<F> tile(arguments);
    auto is_aligned = [](const transform_side &side) { return reinterpret_cast<uintptr_t>(side.base) % 16 == 0; };
    is_aligned(arguments.source) ? tile.template copy_in<4>() : tile.template copy_in<2>();
    if (arguments.twists[0].factor_count) tile.twist(arguments.twists[0], arguments.grid_bits);
    tile.run_rounds();
    if (arguments.twists[1].factor_count) tile.twist(arguments.twists[1], 0);
    if (arguments.is_last) tile.tighten();
    is_aligned(arguments.target) ? tile.template copy_out<4>() : tile.template copy_out<2>();
  }
}
