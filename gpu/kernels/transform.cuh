// The transform by a root of unity. With no stages it is a reordering.
#pragma once

#include "gpu/kernels/rounds_lazy.cuh"
#include "gpu/kernels/transform_passes.cuh"

// A twist if there is one, then butterflies if there are any.
template <bool Doubling, class F>
DEVICE void twisted_round(const Rounds<F> &rounds, Registers<F> &x, int stages, bool twisted,
                          const transform_twist &twist, uint32_t index, unsigned log_rows) {
  Workers<F> y;
  if (twisted) {
    apply_twist<Doubling>(rounds, y, x, twist, index, log_rows);
  } else {
    UNROLLED for (int j = 0; j < 1 << REGISTER_BITS<F>; j++) y[j] = rounds.widen(x[j]);
  }
  rounds.butterflies(x, y, stages, !twisted); // only a first pass has no twist
}

// A round after the first: twiddles, then butterflies. Each number of stages has its own code, which the assembler
// can schedule as a whole.
template <class F, int Stages = REGISTER_BITS<F>>
DEVICE void later_round(const Rounds<F> &rounds, Registers<F> &x, const transform_exchange &before, uint32_t number) {
  if constexpr (Stages > 1) {
    if (before.stages < Stages) return later_round<F, Stages - 1>(rounds, x, before, number);
  }
  constexpr int COUNT = 1 << REGISTER_BITS<F>, BUNDLE_BYTES = 32 * COUNT * Rounds<F>::TWIDDLE_BYTES;
  const char *bundle = static_cast<const char *>(before.twiddles) + number / 32 * BUNDLE_BYTES;
  const TwiddleRecord record = {bundle + number % 32 * 16};
  Workers<F> y;
  UNROLLED for (int j = 0; j < COUNT; j++) {
    const bool digit_is_zero = j < COUNT >> Stages;
    y[j] = digit_is_zero ? rounds.widen(x[j]) : rounds.times_twiddle(x[j], record, j);
  }
  rounds.butterflies(x, y, Stages, false);
}

template <class F>
struct RootNetwork {
  static constexpr int FULL = REGISTER_BITS<F>;

  const Rounds<F> rounds;

  template <int Which>
  DEVICE void transform(const TileWork<F> &work, Registers<F> &x) const {
    const transform_exchange &opening = work.pass.exchanges[EXCHANGE_BEFORE_ROUND];
    const transform_twist &twist = work.pass.opening_twist;
    const unsigned log_rows = work.arguments.log_rows;
    if (opening.wait_to_read) work.exchange(EXCHANGE_BEFORE_ROUND, x);

    // The usual openings of a narrow field get code of their own.
    const bool usual = !TRANSFORM_IS_WIDE(F::BYTES) && opening.stages == FULL;
    if (Which == 1 || (usual && twist.factor_count)) {
      twisted_round<true>(rounds, x, FULL, true, twist, work.index(EXCHANGE_BEFORE_ROUND), log_rows);
    } else if (usual) {
      twisted_round<false>(rounds, x, FULL, false, twist, 0, 0);
    } else if (opening.stages) {
      twisted_round<false>(rounds, x, opening.stages, twist.factor_count, twist, work.index(EXCHANGE_BEFORE_ROUND),
                           log_rows);
    }
    ROLLED for (unsigned number = EXCHANGE_BEFORE_ROUND + 1; number < work.pass.exchange_count; number++) {
      work.exchange(number, x);
      later_round<F>(rounds, x, work.pass.exchanges[number], work.record(number));
    }
  }

  DEVICE void finish(const TileWork<F> &work, Registers<F> &x) const {
    const transform_twist &twist = work.pass.closing_twist;
    if (twist.factor_count) {
      twisted_round<false>(rounds, x, 0, true, twist, work.index(EXCHANGE_BEFORE_STORE), work.arguments.log_rows);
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
