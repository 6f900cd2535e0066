// Mersenne31's circle FFT, on the passes of the general transform.
//
// Its twiddles are no powers of one root, so nothing can be moved between rounds or passes: every butterfly reads its
// own from one table, which is a binary tree with node n's children at 2n and 2n + 1. A forward round descends from the
// node that the index bits above its digit name. An inverse one climbs to the node that the bits below name, reversed.
#pragma once

#include "gpu/kernels/transform_passes.cuh"

// Values are always reduced, and a twiddle is stored doubled, which puts its product's bit 31 at a word's boundary.
struct CircleNetwork {
  using Element = Field31::Element;
  static constexpr int BITS = REGISTER_BITS<Field31>;

  const transform_arguments &arguments;
  const Rounds<Field31> rounds;

  DEVICE explicit CircleNetwork(const transform_arguments &given) : arguments(given), rounds(given) {}

  DEVICE Element times(Element x, uint32_t doubled) const {
    uint32_t low, high;
    split_words(uint64_t{x.word[0]} * doubled, low, high);
    return rounds.settle({{high + (low >> 1)}});
  }

  // The stage that is `Depth` below the node, on the registers that start at x and lie `Spacing` apart.
  template <bool Inverse, int Stages, int Depth, int Spacing = 1 << (BITS - Stages)>
  DEVICE void stage(Element *x, const uint32_t *tree, uint32_t node) const {
    using Twiddles = Words<1 << (Depth < 2 ? Depth : 2)>;
    constexpr int PACKET = Twiddles::PACKET, HALF = Inverse ? 1 << Depth : 1 << (Stages - 1 - Depth);
    const Field31 &f = rounds.f;
    Twiddles twiddles;
    UNROLLED for (int k = 0; k < 1 << Depth; k++) {
      if (k % PACKET == 0) twiddles = Twiddles::template gather<PACKET, Cache::ReadOnly>(tree + (node << Depth) + k, 0);
      UNROLLED for (int i = 0; i < 1 << (Stages - 1 - Depth); i++) {
        const int first = Inverse ? 2 * HALF * i + reversed_number(k, Depth) : 2 * HALF * k + i;
        Element &a = x[first * Spacing], &b = x[(first + HALF) * Spacing];
        const Element other = Inverse ? b : times(b, twiddles.word[k % PACKET]), difference = f.subtract(a, other);
        a = f.add(a, other);
        b = Inverse ? times(difference, twiddles.word[k % PACKET]) : difference;
      }
    }
  }

  template <bool Inverse, int Stages, int Depth = 0>
  DEVICE void stages_below(Element *x, const uint32_t *tree, uint32_t node) const {
    if constexpr (Depth < Stages) {
      if (!Inverse) stage<Inverse, Stages, Depth>(x, tree, node);
      stages_below<Inverse, Stages, Depth + 1>(x, tree, node);
      if (Inverse) stage<Inverse, Stages, Depth>(x, tree, node);
    }
  }

  // The low register bits that a short round leaves alone may be index bits, and then name other nodes.
  template <bool Inverse, int Stages = BITS>
  DEVICE void round(Registers<Field31> &x, const transform_exchange &before, uint32_t index) const {
    if constexpr (Stages > 0) {
      if (before.stages < Stages) return round<Inverse, Stages - 1>(x, before, index);
      const unsigned lowest = before.register_bit[BITS - Stages];
      UNROLLED for (int j = 0; j < 1 << (BITS - Stages); j++) {
        uint32_t own = index;
        UNROLLED for (int bit = 0; bit < BITS - Stages; bit++) own |= index_bit(j >> bit & 1, before.register_bit[bit]);
        const uint32_t node = Inverse ? reversed_word(2 * own + 1) >> (31 - lowest)
                                      : (1u << arguments.log_rows | own) >> (lowest + Stages);
        stages_below<Inverse, Stages>(x + j, static_cast<const uint32_t *>(before.twiddles), node);
      }
    }
  }

  template <int Which>
  DEVICE void transform(const TileWork<Field31> &work, Registers<Field31> &x) const {
    ROLLED for (unsigned number = EXCHANGE_BEFORE_ROUND; number < work.pass.exchange_count; number++) {
      const transform_exchange &before = work.pass.exchanges[number];
      if (before.wait_to_read) work.exchange(number, x);
      if (arguments.circle_inverse_scale) {
        round<true>(x, before, work.index(number));
      } else {
        round<false>(x, before, work.index(number));
      }
    }
  }

  DEVICE void finish(const TileWork<Field31> &, Registers<Field31> &x) const {
    if (!arguments.circle_inverse_scale) return;
    UNROLLED for (Element &value : x) value = times(value, arguments.circle_inverse_scale);
  }
};

using circle_transform_arguments = transform_arguments;

template <class F>
DEVICE void circle_transform(const transform_arguments &arguments) {
  run_passes<F>(arguments, CircleNetwork(arguments));
}
