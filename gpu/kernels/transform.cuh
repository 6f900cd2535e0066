// One pass of a transform or a reordering, or two fused: load, rounds with exchanges between them, store.
#pragma once

#include "gpu/kernels/tile_access.cuh"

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

// The block asks for its next ticket as late as it can without having to wait for the answer.
template <class F, int Which>
DEVICE void transform_tile(const transform_arguments &arguments, Board &board, uint32_t turn) {
  constexpr int FULL = REGISTER_BITS<F>;
  const Rounds<F> rounds(arguments);
  const transform_pass &pass = arguments.passes[Which];
  const PassMap &map = board.maps[Which];
  const Tile &tile = board.tiles[turn % 2];
  Registers<F> x;
  auto exchange = [&](unsigned number) {
    exchange_registers<F>(arguments, pass.exchanges[number], map.exchanges[number].slots.get(), x);
  };
  auto opening_index = [&] { return tile.corner.index + map.opening_index.get(); };
  const transform_twist &twist = pass.opening_twist;

  load_tile<F, Which>(arguments, pass, map, tile, x);
  if (Which == 1 && tile.ahead) prefetch_line(tile.ahead + thread_index() * 128);
  if (Which == 0 && pass.is_first) rounds.admit(x);
  if (pass.exchanges[EXCHANGE_AFTER_LOAD].wait_to_read) exchange(EXCHANGE_AFTER_LOAD);

  // The usual openings of a narrow field get code of their own.
  const bool usual = !TRANSFORM_IS_WIDE(F::BYTES) && pass.opening_stages == FULL;
  if (Which == 1 || (usual && twist.factor_count)) {
    twisted_round<true>(rounds, x, FULL, true, twist, opening_index(), arguments.log_rows);
  } else if (usual) {
    twisted_round<true>(rounds, x, FULL, false, twist, 0, 0);
  } else if (pass.opening_stages) {
    twisted_round<false>(rounds, x, pass.opening_stages, twist.factor_count, twist, opening_index(),
                         arguments.log_rows);
  }
  ROLLED for (unsigned number = EXCHANGE_BEFORE_ROUND; number < pass.exchange_count; number++) {
    exchange(number);
    later_round<F>(rounds, x, pass.exchanges[number], map.exchanges[number].record.get());
  }

  if (pass.exchanges[EXCHANGE_BEFORE_STORE].wait_to_read) exchange(EXCHANGE_BEFORE_STORE);
  const uint32_t ticket = take_ticket(arguments, turn + 1);
  if (pass.is_last) {
    if (pass.closing_twist.factor_count) {
      twisted_round<false>(rounds, x, 0, true, pass.closing_twist, tile.coordinate(pass.target_thread_bit).index,
                           arguments.log_rows);
    }
    UNROLLED for (auto &value : x) value = rounds.settle(value);
  }
  // What a second pass writes should make room in L2 for the first.
  store_tile<F, Which ? Cache::EvictFirst : Cache::SkipL1>(arguments, pass, map, tile, x);
  Tile &next = board.tiles[(turn + 1) % 2];
  announce_tile(arguments, ticket, next);
  if (TRANSFORM_FUSES(F::BYTES)) check_tile(arguments, next);
}

template <class F>
DEVICE void transform(const transform_arguments &arguments) {
  constexpr bool FUSES = TRANSFORM_FUSES(F::BYTES);
  Board &board = *static_cast<Board *>(shared_memory());
  const uint32_t first_ticket = take_ticket(arguments, 0);
  board.maps[0].draw(arguments.passes[0], arguments.first_slot);
  if (FUSES && arguments.lag) board.maps[1].draw(arguments.passes[1], arguments.first_slot);
  announce_tile(arguments, first_ticket, board.tiles[0]);
  if (FUSES) check_tile(arguments, board.tiles[0]);
  block_barrier();

  for (uint32_t turn = 0;; turn++) {
    const Tile &tile = board.tiles[turn % 2];
    if (warp_any(tile.flags & Tile::NONE)) return;
    if constexpr (FUSES) {
      if (warp_any(tile.flags & Tile::SECOND_PASS)) {
        if (warp_any(tile.flags & Tile::NOT_READY)) await_first_pass(arguments, tile.group);
        transform_tile<F, 1>(arguments, board, turn);
        block_barrier();
        continue;
      }
    }
    transform_tile<F, 0>(arguments, board, turn);
    const uint32_t group = tile.group;
    block_barrier();
    if (FUSES && arguments.lag) report_tile(arguments, group);
  }
}
