// The transform by a root of unity. With no stages it is a reordering.
#pragma once

#include "gpu/kernels/rounds_lazy.cuh"
#include "gpu/kernels/transform_passes.cuh"

template <class F>
struct RootNetwork {
  static constexpr int FULL = REGISTER_BITS<F>;
  static constexpr bool ASKS_EARLY = F::BYTES == 4;

  const Rounds<F> rounds;

  // A round after the first multiplies by twiddles, except where its digit is zero. It recurses because the compiler
  // would not unroll a loop of wide products here, and would then keep the elements in memory.
  template <int Stages, int J = 0>
  DEVICE void apply_record(Workers<F> &y, const Registers<F> &x, TwiddleRecord record) const {
    y[J] = J < 1 << (FULL - Stages) ? rounds.widen(x[J]) : rounds.times_twiddle(x[J], record, J);
    if constexpr (J + 1 < 1 << FULL) apply_record<Stages, J + 1>(y, x, record);
  }

  template <int Stages>
  DEVICE void apply_twiddles(Workers<F> &y, const Registers<F> &x, const transform_exchange &before,
                             uint32_t number) const {
    constexpr int BUNDLE_BYTES = 32 * Rounds<F>::TWIDDLE_BYTES << FULL;
    const char *bundle = static_cast<const char *>(before.twiddles) + number / 32 * BUNDLE_BYTES;
    apply_record<Stages>(y, x, {bundle + number % 32 * 16});
  }

  // Each number of stages has its own code, which the assembler can schedule as a whole.
  template <int Stages = FULL - 1>
  DEVICE void short_round(Registers<F> &x, const transform_exchange &before, uint32_t number) const {
    if constexpr (Stages > 1) {
      if (before.stages < Stages) return short_round<Stages - 1>(x, before, number);
    }
    Workers<F> y;
    apply_twiddles<Stages>(y, x, before, number);
    rounds.butterflies(x, y, Stages, false);
  }

  template <bool Doubling>
  DEVICE void apply_any_twist(Workers<F> &y, const Registers<F> &x, const TileWork<F> &work,
                              const transform_twist &twist, bool twisted, unsigned number) const {
    if (twisted) return apply_twist<Doubling>(rounds, y, x, twist, work.index(number), work.arguments.log_rows);
    UNROLLED for (int j = 0; j < 1 << FULL; j++) y[j] = rounds.widen(x[j]);
  }

  // All whole rounds share their butterflies' code, so that a pass fits the instruction cache. The twist stays outside
  // the loop, where its lookups need not wait for the tile's loads.
  template <int Which>
  DEVICE void transform(const TileWork<F> &work, Registers<F> &x) const {
    const transform_twist &twist = work.pass.opening_twist;
    const bool twisted = Which == 1 || twist.factor_count; // only a first pass may have no twist
    unsigned number = EXCHANGE_BEFORE_ROUND;
    const transform_exchange &opening = work.pass.exchanges[number];
    Workers<F> y;
    if (opening.wait_to_read) work.exchange(number, x);
    if (Which == 0 && opening.stages < FULL) {
      if (!opening.stages) return;
      apply_any_twist<false>(y, x, work, twist, twisted, number);
      return rounds.butterflies(x, y, opening.stages, !twisted);
    }
    apply_any_twist<true>(y, x, work, twist, twisted, number);
    ROLLED while (true) {
      rounds.butterflies(x, y, FULL, false);
      if (++number == work.pass.exchange_count) return;
      const transform_exchange &before = work.pass.exchanges[number];
      work.exchange(number, x);
      if (before.stages < FULL) return short_round(x, before, work.record(number));
      apply_twiddles<FULL>(y, x, before, work.record(number));
    }
  }

  DEVICE void finish(const TileWork<F> &work, Registers<F> &x) const {
    if (work.pass.closing_twist.factor_count) {
      Workers<F> y;
      apply_any_twist<false>(y, x, work, work.pass.closing_twist, true, EXCHANGE_BEFORE_STORE);
      rounds.butterflies(x, y, 0, false);
    }
    UNROLLED for (auto &value : x) value = rounds.settle(value);
  }
};

template <class F>
DEVICE void transform(const transform_arguments &arguments) {
  run_passes<F>(arguments, RootNetwork<F>{Rounds<F>(arguments)});
}

using transform_lazy_arguments = transform_arguments;

template <class F>
DEVICE void transform_lazy([[maybe_unused]] const transform_arguments &arguments) {
  if constexpr (std::is_same_v<F, Field63>) transform<Field60>(arguments);
}
