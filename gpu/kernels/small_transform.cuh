// One pass of a transform so small that waiting costs more than work. The code is short, because it arrives cold, and
// a block waits for memory only once: it fetches its elements and all its twiddles together.
#pragma once

#include "gpu/kernels/small_transform.h"
#include "gpu/kernels/twist.cuh"

DEVICE uint32_t low_bits_of(uint32_t x, unsigned count) { return x & ((1u << count) - 1); }
DEVICE uint32_t with_gap(uint32_t x, small_run gap) {
  return x >> gap.low << gap.bits << gap.low | low_bits_of(x, gap.low);
}

// Shared memory holds the tile, and then its twiddles as a binary heap for each piece. A butterfly's node there is the
// bits of its slot above its own, under a leading one.
template <class F, bool Heavy>
struct SmallTile {
  using Element = typename F::Element;
  static constexpr int REGISTER_BITS = SMALL_REGISTER_BITS(F::BYTES, Heavy), COUNT = 1 << REGISTER_BITS;
  static constexpr int THREAD_BITS = SMALL_THREAD_BITS(F::BYTES, Heavy), TILE_BITS = THREAD_BITS + REGISTER_BITS;
  static constexpr int PACKET = Element::PACKET, PLANE = SMALL_OFFSET(F::BYTES, 1 << TILE_BITS);
  static constexpr int TILE_BYTES = PLANE * (F::WORDS / PACKET), PIECES = SMALL_PIECES(F::BYTES);
  static constexpr bool WIDE = TRANSFORM_IS_WIDE(F::BYTES);
  static constexpr Cache HINT = WIDE ? Cache::Default : Cache::SkipL1;

  struct Spot {
    uint32_t position, offset;
    char *address;
  };

  const small_transform_arguments &arguments;
  const F f;
  uint32_t corner;

  DEVICE explicit SmallTile(const small_transform_arguments &given) : arguments(given), f(given.field) {
    const small_run digit = given.digit, passengers = given.passengers;
    const bool digit_is_lower = digit.low < passengers.low;
    corner =
        with_gap(with_gap(block_index(), digit_is_lower ? digit : passengers), digit_is_lower ? passengers : digit);
  }

  static DEVICE uint32_t offset_of(uint32_t slot) { return SMALL_OFFSET(F::BYTES, slot); }
  static DEVICE Element read(uint32_t offset) {
    return Element::template gather<PACKET, Cache::Default>(static_cast<char *>(shared_memory()) + offset, PLANE);
  }
  static DEVICE void write(uint32_t offset, const Element &x) {
    x.template scatter<PACKET, Cache::Default>(static_cast<char *>(shared_memory()) + offset, PLANE);
  }

  DEVICE void deal(const small_side &side, Spot (&spots)[COUNT]) const {
    uint32_t position = corner, offset = 0;
    UNROLLED for (int bit = 0; bit < THREAD_BITS; bit++) {
      if (thread_index() >> bit & 1) position += side.weights[bit].position, offset += side.weights[bit].offset;
    }
    const uint32_t index = position & side.index_mask, column = position >> arguments.log_rows;
    const uint32_t row = side.reversed ? reversed_word(index) >> side.reversal_shift : index;
    spots[0] = {position, offset, side.base + row * side.row_pitch + column * side.column_pitch};
    UNROLLED for (int j = 1; j < COUNT; j++) {
      const auto &weight = side.weights[THREAD_BITS + lowest_bit(j)];
      spots[j] = spots[j & (j - 1)];
      spots[j].position += weight.position;
      spots[j].offset += weight.offset;
      move_pointer(spots[j].address, side.register_pitch[lowest_bit(j)]);
    }
  }

  DEVICE void apply_coset(Element (&x)[COUNT], const Spot (&spots)[COUNT], unsigned factors) const {
    ROLLED for (unsigned k = 0; k < factors; k++) {
      const transform_factor &factor = arguments.coset[k];
      UNROLLED for (int j = 0; j < COUNT; j++) {
        x[j] = f.multiply(x[j], look_up<F>(factor, exponent_at(factor, spots[j].position, arguments.log_rows)));
      }
    }
  }

  // The table numbers a butterfly's twiddle by the bits of the index above its own.
  DEVICE void fetch_twiddle(uint32_t node, unsigned first_level, Element (&pieces)[PIECES]) const {
    const unsigned done = highest_bit(node) - first_level;
    const uint32_t position = corner | low_bits_of(node >> done, first_level) << arguments.passengers.low;
    const uint32_t above = low_bits_of(position, arguments.log_rows) >> (arguments.digit.low + arguments.digit.bits);
    UNROLLED for (int k = 0; k < PIECES; k++) {
      const Element *table = static_cast<const Element *>(arguments.twiddles[k]);
      pieces[k] =
          Element::template gather<PACKET, Cache::ReadOnly>(table + (above << done | low_bits_of(node, done)), 16);
    }
  }

  DEVICE void load() const {
    const small_side &side = arguments.source;
    Spot spots[COUNT];
    Element x[COUNT] = {}, twiddles[COUNT][PIECES] = {};
    deal(side, spots);
    UNROLLED for (int j = 0; j < COUNT; j++) {
      const uint32_t position = spots[j].position;
      if (position < arguments.positions && (position & side.index_mask) <= side.last_index) {
        x[j] = Element::template load<HINT>(spots[j].address);
      }
    }
    const unsigned end_level = TILE_BITS - arguments.slot_low, first_level = end_level - arguments.digit.bits;
    UNROLLED for (int j = 0; j < COUNT; j++) {
      const uint32_t node = thread_index() + (j << THREAD_BITS);
      if (node >> first_level && !(node >> end_level)) fetch_twiddle(node, first_level, twiddles[j]);
    }
    if (arguments.is_first) {
      UNROLLED for (Element &value : x) value = f.reduce(value);
    }
    apply_coset(x, spots, arguments.opening_factors);
    UNROLLED for (int j = 0; j < COUNT; j++) {
      write(spots[j].offset, x[j]);
      const uint32_t offset = offset_of(thread_index()) + offset_of(j << THREAD_BITS);
      UNROLLED for (int k = 0; k < PIECES; k++) write((k + 1) * TILE_BYTES + offset, twiddles[j][k]);
    }
  }

  DEVICE Element times_twiddle(const Element &x, uint32_t offset) const {
    auto piece = [&](int k) { return read((k + 1) * TILE_BYTES + offset); };
    if constexpr (WIDE) {
      return f.template times_known<PIECES>(x, piece);
    } else {
      return f.multiply(x, piece(0));
    }
  }

  // The registers take the slot's bits from `low` up, and those of them that are in the digit get their butterflies.
  DEVICE void round(unsigned low) const {
    const uint32_t active = low_bits_of(((1u << arguments.digit.bits) - 1) << arguments.slot_low >> low, REGISTER_BITS);
    if (!active) return;
    // Lanes take a run of bits, on whichever side of the registers has room for one.
    const unsigned top = low + REGISTER_BITS, above = TILE_BITS - top;
    const uint32_t slot = low >= SMALL_BANK_BITS(F::BYTES)
                              ? with_gap(thread_index(), {low, REGISTER_BITS})
                              : low_bits_of(thread_index(), above) << top | thread_index() >> above;
    const uint32_t node = slot >> top | 1u << above;
    uint32_t offsets[COUNT] = {offset_of(slot)};
    Element x[COUNT];
    UNROLLED for (int j = 0; j < COUNT; j++) {
      if (j) offsets[j] = offsets[j & (j - 1)] + offset_of(1u << lowest_bit(j) << low);
      x[j] = read(offsets[j]);
    }
    UNROLLED for (int stage = 0; stage < REGISTER_BITS; stage++) {
      const int half = COUNT / 2 >> stage;
      if (!(active & half)) continue;
      UNROLLED for (int block = 0; block < 1 << stage; block++) {
        UNROLLED for (int j = 2 * half * block; j < 2 * half * block + half; j++) {
          const Element product = times_twiddle(x[j + half], offset_of(node << stage) + offset_of(block));
          x[j + half] = f.subtract(x[j], product);
          x[j] = f.add(x[j], product);
        }
      }
    }
    UNROLLED for (int j = 0; j < COUNT; j++) write(offsets[j], x[j]);
    block_barrier();
  }

  DEVICE void store() const {
    Spot spots[COUNT];
    Element x[COUNT];
    deal(arguments.target, spots);
    UNROLLED for (int j = 0; j < COUNT; j++) x[j] = read(spots[j].offset);
    if (arguments.is_scaled) {
      UNROLLED for (Element &value : x) value = f.multiply(value, F::from_words(arguments.scale));
    }
    apply_coset(x, spots, arguments.closing_factors);
    UNROLLED for (int j = 0; j < COUNT; j++) {
      if (spots[j].position < arguments.positions) x[j].template store<HINT>(spots[j].address);
    }
  }

  DEVICE void transform() const {
    load();
    block_barrier();
    if constexpr (WIDE) {
      ROLLED for (int low = THREAD_BITS; low >= 0; low -= REGISTER_BITS) round(low);
    } else {
      UNROLLED for (int low = THREAD_BITS; low >= 0; low -= REGISTER_BITS) round(low);
    }
    store();
  }
};

template <class F>
DEVICE void small_transform_light(const small_transform_arguments &arguments) {
  SmallTile<F, false>(arguments).transform();
}

template <class F>
DEVICE void small_transform_heavy(const small_transform_arguments &arguments) {
  if constexpr (!TRANSFORM_IS_WIDE(F::BYTES)) SmallTile<F, true>(arguments).transform();
}
