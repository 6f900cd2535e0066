// The product of data and weights on tensor cores. Until the last step an element is only so many columns of 32-bit
// words, and the product of two words is sixteen products of bytes, summed on seven diagonals.
#pragma once

#include "gpu/kernels/algebra.cuh"
#include "gpu/kernels/early_launch.cuh"
#include "gpu/kernels/matrix.h"
#include "gpu/kernels/matrix_platform.cuh"
#include "gpu/kernels/warp_rows.cuh"

constexpr int STAGE_QUADS = MATRIX_STAGE_ROWS / 4;
constexpr uint64_t NOWHERE = ~uint64_t{0}; // the out_offset of a column past the end

// Word i of the result has byte i of each word.
DEVICE Packet<4> transposed_bytes(const Packet<4> &x) {
  Packet<4> planes;
  UNROLLED for (int half = 0; half < 2; half++) {
    const uint32_t selector = half ? 0x7362 : 0x5140;
    const uint32_t low = pick_bytes(x.word[0], x.word[1], selector), high = pick_bytes(x.word[2], x.word[3], selector);
    planes.word[2 * half] = pick_bytes(low, high, 0x5410);
    planes.word[2 * half + 1] = pick_bytes(low, high, 0x7632);
  }
  return planes;
}

DEVICE staged_column *shifted(staged_column *stage, unsigned bytes) {
  return reinterpret_cast<staged_column *>(reinterpret_cast<char *>(stage) + bytes);
}

// Carries one factor's stages from global to shared memory. Quad q is the rows q modulo STAGE_QUADS, so a warp can read
// neighbouring words whether they lie along a row or down a column, at any alignment.
template <int Columns, int Threads>
struct StageLoader {
  static constexpr int QUADS = Columns * STAGE_QUADS / Threads;

  const matrix_factor &factor;
  // A thread has neighbouring quads of one column, or else one quad of several columns.
  const bool one_column = factor.log_run > MATRIX_MOST_LOG_RUN;
  const unsigned runs = thread_index() >> factor.log_run;
  const unsigned first_quad = one_column ? runs * QUADS : runs % STAGE_QUADS;
  const unsigned first_column = thread_index() + (((one_column ? 0 : runs / STAGE_QUADS) - runs) << factor.log_run);
  const unsigned place = in_register(first_column * sizeof(staged_column) + first_quad * sizeof(uint32_t));
  const char *from[QUADS];
  uint64_t offset = 0;
  Packet<4> held[QUADS];

  // Only the last stage can lack rows, so it goes first.
  DEVICE void load_last(const word_column *columns, unsigned first_row) {
    repeat<QUADS, true>([&](int i) {
      const word_column &column = columns[first_column + (one_column ? 0 : i * Threads / STAGE_QUADS)];
      const unsigned quad = first_quad + (one_column ? i : 0);
      from[i] = factor.data + column.offset + quad * factor.row_stride;
      repeat<4, true>([&](int k) {
        const unsigned row = first_row + k * STAGE_QUADS;
        held[i].word[k] = row + quad < column.rows ? load_word(from[i] + row * factor.row_stride) : 0;
      });
    });
  }

  DEVICE void load_next() {
    repeat<4, true>([&](int k) {
      repeat<QUADS, true>([&](int i) { held[i].word[k] = load_word(from[i] + offset); });
      offset += STAGE_QUADS * factor.row_stride;
    });
  }

  DEVICE void store(staged_column *stage) const {
    staged_column *mine = shifted(stage, place);
    Words<QUADS> planes[4];
    repeat<QUADS, true>([&](int i) {
      const Packet<4> bytes = transposed_bytes(held[i]);
      repeat<4, true>([&](int byte) { planes[byte].word[i] = bytes.word[byte]; });
    });
    if (one_column) {
      repeat<4, true>(
          [&](int byte) { store_aligned(reinterpret_cast<Words<QUADS> *>(mine->plane[byte]), planes[byte]); });
    } else {
      repeat<4 * QUADS, true>(
          [&](int i) { mine[i / 4 * Threads / STAGE_QUADS].plane[i % 4][0] = planes[i % 4].word[i / 4]; });
    }
  }
};

template <class Base, int Tile>
struct MatrixBlock {
  using F = Compact<Base>;
  static constexpr int WORDS = F::WORDS, THREADS = MATRIX_THREADS(Tile), WEIGHT_WORDS = MATRIX_WEIGHT_WORDS(Tile);
  static constexpr int COLUMNS = MATRIX_DATA_WORDS / WORDS, WEIGHTS = WEIGHT_WORDS / WORDS; // of elements
  // Four warps take 16 columns of data each, against this many groups of 8 columns of weights.
  static constexpr int GROUPS = WEIGHT_WORDS / 8 / (THREADS / 128);
  static constexpr int SUM_PITCH = COLUMNS * WEIGHTS | 1;

  const matrix_arguments &job;
  word_column *const columns = static_cast<word_column *>(shared_memory()); // the data's, then the weights'
  staged_column *const stages = reinterpret_cast<staged_column *>(columns + MATRIX_WORDS(Tile));
  Packet<4> *const sums = reinterpret_cast<Packet<4> *>(stages);
  const unsigned warp = thread_index() / 32, lane = thread_index() % 32;
  // Of the rows that this lane names to warp_load_rows: one byte of the data, and two of the weights.
  const unsigned left_place = in_register((warp % 4 * 16 + lane % 16) * sizeof(staged_column) + lane / 16 * 16);
  const unsigned right_place =
      in_register((MATRIX_DATA_WORDS + warp / 4 * GROUPS * 8 + lane % 8) * sizeof(staged_column) + lane / 8 % 2 * 16 +
                  lane / 16 * MATRIX_STAGE_ROWS);
  Packet<4> diagonals[GROUPS][7] = {};

  // Returns the block's number of rows.
  DEVICE unsigned describe_columns() const {
    // Blocks that read the same data run side by side, and find it in L2.
    const unsigned rest = block_index() / job.weights.tiles, chunk = rest / job.data.tiles;
    const uint64_t first_row = uint64_t{chunk} * job.chunk_rows;
    const unsigned rows = job.rows - first_row < job.chunk_rows ? job.rows - first_row : job.chunk_rows;
    if (thread_index() >= MATRIX_WORDS(Tile)) return rows;

    const bool is_data = thread_index() < MATRIX_DATA_WORDS;
    const matrix_factor &factor = is_data ? job.data : job.weights;
    const unsigned word = thread_index() % MATRIX_DATA_WORDS, count = is_data ? COLUMNS : WEIGHTS;
    const unsigned tile = is_data ? rest - chunk * job.data.tiles : block_index() - rest * job.weights.tiles;
    const uint64_t column = uint64_t{tile} * count + word / WORDS;
    const bool exists = word / WORDS < count && column < factor.columns;
    // A column past the end repeats the tile's first, which is cheaper than asking at each load.
    const uint64_t read = exists ? column : uint64_t{tile} * count;
    const uint64_t outer = read / factor.inner_count, inner = read - outer * factor.inner_count;
    const uint64_t out_offset =
        outer * factor.out_outer_stride + inner * factor.out_inner_stride + is_data * chunk * job.out_chunk_stride;
    columns[thread_index()] = {
        first_row * factor.row_stride + outer * factor.outer_stride + inner * factor.inner_stride + word % WORDS * 4,
        exists ? out_offset : NOWHERE, rows - (outer >= factor.full_outer || inner >= factor.full_inner)};
    return rows;
  }

  // Adds the products of half a stage's rows.
  DEVICE void multiply(staged_column *stage, unsigned half) {
    const staged_column *weights = shifted(stage, right_place);
    Packet<4> left[4];
    repeat<4, true>([&](int byte) { left[byte] = warp_load_rows(&shifted(stage, left_place)->plane[byte][half * 8]); });
    repeat<2 * GROUPS, true>([&](int i) {
      const int group = i / 2, first_byte = i % 2 * 2;
      const Packet<4> right = warp_load_rows(&weights[group * 8].plane[first_byte][half * 8]);
      repeat<8, true>([&](int k) {
        add_byte_products(diagonals[group][first_byte + k / 4 + k % 4], left[k % 4],
                          {{right.word[k / 4 * 2], right.word[k / 4 * 2 + 1]}});
      });
    });
  }

  DEVICE void sum_rows(unsigned rows) {
    StageLoader<MATRIX_DATA_WORDS, THREADS> data{job.data};
    StageLoader<WEIGHT_WORDS, THREADS> weights{job.weights};
    const unsigned last = (rows - 1) / MATRIX_STAGE_ROWS;
    data.load_last(columns, last * MATRIX_STAGE_ROWS);
    await_previous_launch();
    weights.load_last(columns + MATRIX_DATA_WORDS, last * MATRIX_STAGE_ROWS);
    auto stage = [&](unsigned index) { return stages + index % 2 * MATRIX_WORDS(Tile); };
    auto fill = [&](unsigned index) {
      if (index > last) return;
      data.store(stage(index));
      weights.store(stage(index) + MATRIX_DATA_WORDS);
      if (index == last) return;
      data.load_next();
      weights.load_next();
    };
    // Where a block has two warps for each tensor core, they take turns to leave it.
    const bool fills_late = THREADS > 128 && warp >= 4;
    fill(0);
    ROLLED for (unsigned index = 0; index <= last; index++) {
      block_barrier();
      if (!fills_late) fill(index + 1);
      repeat<2, true>([&](int half) { multiply(stage(index), half); });
      if (fills_late) fill(index + 1);
    }
  }

  // Leaves each pair of words' sum in shared memory, by the words' places in their elements and then by result.
  DEVICE void share_sums() const {
    repeat<4 * GROUPS, true>([&](int i) {
      const unsigned word = warp % 4 * 16 + i % 4 / 2 * 8 + lane / 4;
      const unsigned weight_word = (warp / 4 * GROUPS + i / 4) * 8 + lane % 4 * 2 + i % 2;
      uint64_t low = 0, high = 0;
      repeat<7, true>([&](int d) { (d < 4 ? low : high) += uint64_t{diagonals[i / 4][d].word[i % 4]} << d % 4 * 8; });
      high += low >> 32;
      if (word >= COLUMNS * WORDS || weight_word >= WEIGHTS * WORDS) return;
      const unsigned result = word / WORDS * WEIGHTS + weight_word / WORDS;
      store_packet<4>(sums + (word % WORDS * WORDS + weight_word % WORDS) * SUM_PITCH + result,
                      {{static_cast<uint32_t>(low), static_cast<uint32_t>(high), static_cast<uint32_t>(high >> 32)}});
    });
  }

  DEVICE Words<2 * WORDS + 1> total_of(unsigned result) const {
    Words<2 * WORDS + 1> total;
    Words<3> carried = {};
    repeat<2 * WORDS + 1, true>([&](int place) {
      _Pragma("unroll 4") for (int i = place < WORDS ? 0 : place - WORDS + 1; i <= place && i < WORDS; i++) {
        carried = carried + Words<3>::from(load_packet<4>(sums + (i * WORDS + place - i) * SUM_PITCH + result).word);
      }
      total.word[place] = carried.word[0];
      carried = {{carried.word[1], carried.word[2]}};
    });
    return total;
  }

  DEVICE void store_results() const {
    const F f(job.field);
    _Pragma("unroll 2") for (unsigned result = thread_index(); result < COLUMNS * WEIGHTS; result += THREADS) {
      const uint64_t column = columns[result / WEIGHTS * WORDS].out_offset;
      const uint64_t weight = columns[MATRIX_DATA_WORDS + result % WEIGHTS * WORDS].out_offset;
      if (column == NOWHERE || weight == NOWHERE) continue;
      const auto sum = f.finish(total_of(result));
      f.store(job.out + column + weight, job.restores_radix ? f.to_montgomery(sum) : sum);
    }
  }
};

template <class F, int Tile>
DEVICE void matrix(const matrix_arguments &job) {
  allow_next_launch();
  MatrixBlock<F, Tile> block{job};
  const unsigned rows = block.describe_columns();
  block_barrier();
  block.sum_rows(rows);
  block_barrier();
  block.share_sums();
  block_barrier();
  block.store_results();
}

KERNEL_VARIANT(matrix, 8, F::WORDS <= 8, F, 0)
KERNEL_VARIANT(matrix, 16, F::WORDS <= 16, F, 1)
KERNEL_VARIANT(matrix, 32, true, F, 2)
KERNEL_VARIANT(matrix, 64, true, F, 3)
