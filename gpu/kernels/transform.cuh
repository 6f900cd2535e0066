// One pass of a transform or a reordering, or two fused: load, rounds with exchanges between them, store.
#pragma once

#include "gpu/kernels/tiles.cuh"
#include "gpu/kernels/twist.cuh"

// Calls access(register, address) for each of a thread's elements that exists.
template <int Bits, class Access>
DEVICE void for_elements(const transform_side &side, const Share &share, uint32_t last_column, Access access) {
  const uint32_t index = share.index & side.index_mask;
  const uint32_t row = side.reversed ? reversed_word(index) >> side.reversal_shift : index;
  char *address = side.base + row * side.row_pitch + share.column * side.column_pitch;
  auto exists = [&](int j) {
    return index + weigh<Bits>(j, side.register_index) <= side.last_index &&
           share.column + weigh<Bits>(j, side.register_column) <= last_column;
  };
  auto sweep = [&](bool all_exist) {
    UNROLLED for (int j = 0; j < 1 << Bits; j++) {
      if (j) move_pointer(address, side.advance[lowest_bit(j)]);
      access(j, address, all_exist || exists(j));
    }
  };
  if (Bits > 3 && !warp_any(!exists((1 << Bits) - 1))) {
    sweep(true);
  } else {
    sweep(false);
  }
}

template <class F>
DEVICE void load(Registers<F> &x, const transform_side &side, const Share &share, uint32_t last_column) {
  using Element = typename F::Element;
  // Narrow loads use a sector at once and leave L1 to the twiddles; wide ones come back for its other half.
  constexpr Cache HINT = TRANSFORM_IS_WIDE(F::BYTES) ? Cache::Default : Cache::SkipL1;
  for_elements<REGISTER_BITS<F>>(side, share, last_column, [&](int j, const char *address, bool exists) {
    x[j] = exists ? Element::template load<HINT>(address) : Element{};
  });
}

template <class F, Cache Hint>
DEVICE void store(const Registers<F> &x, const transform_side &side, const Share &share, uint32_t last_column) {
  for_elements<REGISTER_BITS<F>>(side, share, last_column, [&](int j, char *address, bool exists) {
    if (exists) x[j].template store<Hint>(address);
  });
}

DEVICE void wait_for(int scope) {
  if (scope == SCOPE_BLOCK) {
    block_barrier();
  } else {
    warp_barrier();
  }
}

// Swaps the register bits for as many thread bits. Slots form squares with a padded side: a writer's registers go down
// a column, a reader's along a row. An element of several packets has a square for each.
template <class F>
DEVICE void exchange(Registers<F> &x, const transform_step &step, uint32_t slots, const uint32_t (&offsets)[2][32]) {
  using Element = typename F::Element;
  constexpr int SIDE = 1 << REGISTER_BITS<F>, SLOT = 4 * Element::PACKET, ROW = (SIDE + 1) * SLOT;
  char *column = static_cast<char *>(shared_memory()) + (slots & 0xffff) * SLOT;
  const char *row = static_cast<char *>(shared_memory()) + (slots >> 16) * SLOT;
  auto write = [&](bool permuted) {
    UNROLLED for (int j = 0; j < SIDE; j++) {
      x[j].template scatter<Element::PACKET, Cache::Default>(column + (permuted ? offsets[0][j] : j * ROW), SIDE * ROW);
    }
  };
  auto read = [&](bool permuted) {
    UNROLLED for (int j = 0; j < SIDE; j++) {
      x[j] = Element::template gather<Element::PACKET, Cache::Default>(row + (permuted ? offsets[1][j] : j * SLOT),
                                                                       SIDE * ROW);
    }
  };
  wait_for(step.wait_to_write);
  Rounds<F>::PERMUTES &&step.permute_write ? write(true) : write(false);
  wait_for(step.wait_to_read);
  Rounds<F>::PERMUTES &&step.permute_read ? read(true) : read(false);
}

// A round after the first: twiddles, then butterflies. Each number of stages has its own code, which the assembler
// can schedule as a whole.
template <class F, int Stages = REGISTER_BITS<F>>
DEVICE void later_round(const Rounds<F> &rounds, Registers<F> &x, const transform_step &step, uint32_t number) {
  if constexpr (Stages > 1) {
    if (step.stages < Stages) return later_round<F, Stages - 1>(rounds, x, step, number);
  }
  constexpr int COUNT = 1 << REGISTER_BITS<F>, BUNDLE_BYTES = 32 * COUNT * Rounds<F>::TWIDDLE_BYTES;
  const TwiddleRecord record = {static_cast<const char *>(step.twiddles) + number / 32 * BUNDLE_BYTES +
                                number % 32 * 16};
  Workers<F> y;
  UNROLLED for (int j = 0; j < COUNT; j++) {
    const bool digit_is_zero = j < COUNT >> Stages;
    y[j] = digit_is_zero ? rounds.widen(x[j]) : rounds.times_twiddle(x[j], record, j);
  }
  rounds.butterflies(x, y, Stages);
}

// The first round, or a twist alone.
template <class F>
DEVICE void opening_round(const Rounds<F> &rounds, Registers<F> &x, int stages, bool twisted,
                          const transform_twist &twist, uint32_t index, unsigned log_rows) {
  Workers<F> y;
  if (twisted) {
    apply_twist(rounds, y, x, twist, index, log_rows);
  } else {
    UNROLLED for (int j = 0; j < 1 << REGISTER_BITS<F>; j++) y[j] = rounds.widen(x[j]);
  }
  rounds.butterflies(x, y, stages);
}

// Returns the block's next ticket, which it asks for as late as it can without having to wait for the answer.
template <class F>
DEVICE uint32_t transform_tile(const transform_arguments &arguments, int which, Board &board, uint32_t turn) {
  const Rounds<F> rounds(arguments);
  const transform_pass &pass = arguments.passes[which];
  auto share = [&](unsigned step) {
    return board.share((which ? arguments.passes[0].step_count : 0) + step, board.tiles[turn % 2]);
  };

  Registers<F> x;
  load<F>(x, pass.source, share(0), arguments.last_column);
  if (!which && pass.is_first) rounds.admit(x);
  ROLLED for (unsigned number = 0; number < pass.step_count; number++) {
    const transform_step &step = pass.steps[number];
    if (step.wait_to_read) exchange<F>(x, step, share(number).slots, arguments.register_offset[which]);
    const transform_twist &twist = pass.twists[step.twist];
    constexpr int FULL = REGISTER_BITS<F>;
    // The usual openings of a narrow field also get code of their own.
    const bool usual = !TRANSFORM_IS_WIDE(F::BYTES) && step.stages == FULL;
    if (step.twiddles) {
      later_round<F>(rounds, x, step, share(number).record);
    } else if (usual && step.has_twist) {
      opening_round(rounds, x, FULL, true, twist, share(number).index, arguments.log_rows);
    } else if (usual) {
      opening_round(rounds, x, FULL, false, twist, 0, 0);
    } else if (step.stages || step.has_twist) {
      opening_round(rounds, x, step.stages, step.has_twist, twist, share(number).index, arguments.log_rows);
    }
  }
  const uint32_t ticket = take_ticket(arguments, turn + 1);
  if (pass.is_last) {
    UNROLLED for (auto &value : x) value = rounds.settle(value);
  }
  if (!TRANSFORM_IS_WIDE(F::BYTES) && pass.evict) {
    store<F, Cache::EvictFirst>(x, pass.target, share(pass.step_count - 1), arguments.last_column);
  } else {
    store<F, Cache::SkipL1>(x, pass.target, share(pass.step_count - 1), arguments.last_column);
  }
  return ticket;
}

template <class F>
DEVICE void transform(const transform_arguments &arguments) {
  Board &board = *reinterpret_cast<Board *>(static_cast<char *>(shared_memory()) + arguments.maps_offset);
  uint32_t ticket = take_ticket(arguments, 0);
  board.draw_maps(arguments);
  announce_tile(arguments, ticket, board.tiles[0]);
  block_barrier();

  for (uint32_t turn = 0;; turn++) {
    const Tile &tile = board.tiles[turn % 2];
    if (warp_any(tile.pass == NO_TILE)) return;
    const bool second = !TRANSFORM_IS_WIDE(F::BYTES) && warp_any(tile.pass == 1);
    if (second) {
      await_first_pass(arguments, tile);
      ticket = transform_tile<F>(arguments, 1, board, turn);
    } else {
      ticket = transform_tile<F>(arguments, 0, board, turn);
    }
    announce_tile(arguments, ticket, board.tiles[(turn + 1) % 2]);
    uint32_t *finished = finished_tiles(arguments, tile);
    block_barrier();
    if (arguments.counters && !second && thread_index() == block_threads() - 1) counter_release(finished);
  }
}
