// Dot products and evaluation; matrix.h describes the split.
#pragma once

#include "gpu/kernels/algebra.cuh"
#include "gpu/kernels/matrix.h"

// How the inner loop sums products. Data passes through `admit` and weights through `admit_weight`, and a sum is
// settled after at most two products.
template <class F>
struct Accumulator {
  using Element = typename F::Element;
  using Sum = typename F::Sum;
  const F f;
  const matrix_arguments &job;

  DEVICE Element admit(const Element &x) const { return x; }
  DEVICE Element admit_weight(const Element &x) const { return x; }
  DEVICE void add(Sum &sum, const Element &x, const Element &weight) const { f.accumulate(sum, x, weight); }
  DEVICE void settle(Sum &) const {}
  DEVICE Element finish(const Sum &sum) const { return f.finish(sum); }
};

// Counting carries would take a third register, and time on the multiplier's pipe. Instead a settled sum is below
// p 2^32, and each product is below p 2^31.
template <>
struct Accumulator<Field31> {
  using Element = Field31::Element;
  using Sum = uint64_t;
  const Field31 f;
  const matrix_arguments &job;

  DEVICE Element admit(Element x) const {
    const uint32_t below_twice = add_then_min(x.word[0], job.negated_multiples[1], x.word[0]);
    return {add_then_min(below_twice, job.negated_multiples[0], below_twice)};
  }
  DEVICE Element admit_weight(Element x) const { return f.reduce(x); }
  DEVICE void add(Sum &sum, Element x, Element weight) const {
    Carry().multiply_add(sum, x.word[0], weight.word[0], true);
  }
  DEVICE void settle(Sum &sum) const {
    uint32_t low, high;
    split_words(sum, low, high);
    sum = join_words(low, f.tighten(high));
  }
  DEVICE Element finish(Sum sum) const { return divide_by_radix(f, sum); }
};

template <class Base, int Tile>
struct MatrixBlock {
  using F = Compact<Base>;
  using Element = typename F::Element;
  static constexpr int CELLS = MATRIX_CELLS(F::WORDS, Tile), WEIGHTS = MATRIX_WEIGHTS(F::WORDS, Tile);
  static constexpr int DEPTH = MATRIX_DEPTH(F::WORDS);

  const matrix_arguments &job;
  const F f;
  const Accumulator<F> accumulator{f, job};
  const bool evaluates;
  const unsigned width; // weights in the tile: a power of two that divides the number of threads
  Element *const powers = static_cast<Element *>(shared_memory()); // a row for each level, then one for the chunk
  Element *const shared = powers + (evaluates ? job.levels + 1 : 0) * width; // weights, and later sums
  uint32_t chunk;
  uint64_t first_row, first_column, first_point;

  DEVICE explicit MatrixBlock(const matrix_arguments &arguments)
      : job(arguments), f(job.field), evaluates(job.level_powers), width(WEIGHTS << job.log_weight_groups) {
    // Blocks that read the same data run side by side, and find it in L2.
    uint32_t rest = block_index() / job.point_tiles;
    chunk = rest / job.column_tiles;
    first_point = uint64_t{block_index() - rest * job.point_tiles} * job.tile_points;
    first_column = uint64_t{rest - chunk * job.column_tiles} * job.tile_columns;
    first_row = uint64_t{chunk} * job.steps * job.lanes;
  }

  // When the block sweeps an array of `width` elements a row, a thread stays on one part of one point.
  struct Sweep {
    unsigned first_row, rows_at_once, weight, part;
    uint64_t point;
    bool active;
  };

  DEVICE Sweep sweep() const {
    unsigned weight = thread_index() & (width - 1), point = weight / job.extension.degree;
    return {thread_index() / WEIGHTS >> job.log_weight_groups,
            unsigned{MATRIX_THREADS / WEIGHTS} >> job.log_weight_groups,
            weight,
            weight - point * job.extension.degree,
            first_point + point,
            point < job.tile_points && first_point + point < job.points};
  }

  // What this leaves unwritten meets only zeros, or goes into sums that nobody reads.
  DEVICE void stage_weights(uint32_t step, uint32_t steps) const {
    constexpr int BATCH = IS_SMALL<F> ? 8 / F::WORDS : 1;
    const Sweep mine = sweep();
    if (!mine.active) return;
    uint64_t start = evaluates ? step : first_row + uint64_t{step} * job.lanes;
    uint32_t count = evaluates ? steps : steps * job.lanes;
    if (!evaluates && count > job.rows - start) count = job.rows - start;
    uint64_t point = job.pairs && !evaluates ? job.pairs[mine.point].point : mine.point;
    const char *from =
        Single<F>::address(job.weights, start + mine.first_row, point) + mine.part * job.weights.part_stride;
    const uint64_t pitch = mine.rows_at_once * job.weights.row_stride;
    Element *to = shared + thread_index();
    ROLLED for (uint32_t row = mine.first_row; row < count; row += BATCH * mine.rows_at_once) {
      Element loaded[BATCH];
      repeat<BATCH, true>([&](int i) {
        if (row + i * mine.rows_at_once < count) loaded[i] = Element::template load<Cache::ReadOnly>(from);
        from += pitch;
      });
      repeat<BATCH, true>([&](int i) {
        if (row + i * mine.rows_at_once < count) store_aligned(to, accumulator.admit_weight(loaded[i]));
        to += MATRIX_THREADS;
      });
    }
  }

  // Early and all at once, so that summing the lanes never waits for global memory.
  DEVICE void stage_powers() const {
    const Sweep mine = sweep();
    if (!evaluates || !mine.active) return;
    ROLLED for (unsigned row = mine.first_row; row <= job.levels; row += mine.rows_at_once) {
      const char *from = row < job.levels ? job.level_powers + row * job.weights.row_stride
                                          : job.chunk_powers + chunk * job.weights.row_stride;
      from += mine.point * job.weights.column_stride + mine.part * job.weights.part_stride;
      store_aligned(powers + row * width + mine.weight, load_aligned(reinterpret_cast<const Element *>(from)));
    }
  }

  // Leaves the sums in shared memory, by lane, then column, then weight.
  DEVICE void sum_steps() const {
    const unsigned group_threads = MATRIX_THREADS >> job.log_weight_groups;
    const unsigned member = thread_index() & (group_threads - 1);
    const unsigned first_weight = (thread_index() << job.log_weight_groups) / MATRIX_THREADS * WEIGHTS;
    const bool active = member < job.thread_columns * job.thread_lanes;
    const unsigned inner_count = job.columns_adjacent ? job.thread_columns : job.thread_lanes;
    const unsigned outer = active ? member / inner_count : 0, inner = active ? member - outer * inner_count : 0;
    const unsigned column = job.columns_adjacent ? inner : outer, lane = job.columns_adjacent ? outer : inner;

    const uint64_t rows_left = job.rows - first_row;
    const uint32_t rows = rows_left < job.steps * job.lanes ? rows_left : job.steps * job.lanes;
    const uint64_t base_column = job.pairs ? job.pairs[first_point].column : first_column;
    // Steps go from last to first, so that only the loads before the loop can meet the end of the rows.
    const uint32_t steps = (rows - 1) / job.lanes + 1;
    const uint64_t pitch = job.lanes * job.a.row_stride;
    const char *from[CELLS];
    Element ring[DEPTH][CELLS];
    repeat<CELLS, true>([&](int c) {
      const uint32_t my_column = column + c * job.cell_columns,
                     row = (steps - 1) * job.lanes + lane + c * job.cell_lanes;
      // A cell past the last column repeats the first, which is cheaper than asking at each load.
      from[c] = Single<F>::address(job.a, first_row + row,
                                   base_column + (first_column + my_column < job.columns ? my_column : 0));
      repeat<DEPTH, true>([&](int slot) {
        bool has_data = row - slot * job.lanes < rows;
        ring[slot][c] = has_data ? Element::template load<Cache::ReadOnly>(from[c]) : f.zero();
        step_back(from[c], pitch);
      });
    });

    stage_powers();
    typename Accumulator<F>::Sum sums[CELLS][WEIGHTS] = {};
    const unsigned weight_pitch = evaluates ? width : width * job.lanes;
    ROLLED for (uint32_t step = steps; step;) {
      const uint32_t staged = step < job.stage_steps ? step : job.stage_steps, stage_start = step - staged;
      stage_weights(stage_start, staged);
      block_barrier();
      const Element *weights = shared + first_weight + (evaluates ? 0 : lane * width) + staged * weight_pitch;
      // The exit after each step also keeps the assembler from moving the loads away from where they are written.
      ROLLED while (step > stage_start) {
        UNROLLED for (int slot = 0; slot < DEPTH; slot++) {
          weights -= weight_pitch;
          const auto row = load_aligned(reinterpret_cast<const Words<WEIGHTS * F::WORDS> *>(weights));
          repeat<CELLS, true>([&](int c) {
            const Element x = accumulator.admit(ring[slot][c]);
            repeat<WEIGHTS, true>([&](int w) {
              accumulator.add(sums[c][w], x, F::from_words(row.word + w * F::WORDS));
              if (slot % 2) accumulator.settle(sums[c][w]);
            });
            if (step > DEPTH) ring[slot][c] = Element::template load<Cache::ReadOnly>(from[c]);
            step_back(from[c], pitch);
          });
          if (--step == stage_start) break;
        }
      }
      block_barrier();
    }

    if (!active) return;
    repeat<CELLS, true>([&](int c) {
      Words<WEIGHTS * F::WORDS> row;
      repeat<WEIGHTS, true>([&](int w) {
        const Element sum = accumulator.finish(sums[c][w]);
        repeat<F::WORDS, true>([&](int i) { row.word[w * F::WORDS + i] = sum.word[i]; });
      });
      unsigned cell = (lane + c * job.cell_lanes) * job.tile_columns + column + c * job.cell_columns;
      store_aligned(reinterpret_cast<decltype(row) *>(shared + cell * width + first_weight), row);
    });
  }

  // Calls `use` with each of `count` rows of shared memory from `start`, perhaps times a row of the powers.
  template <class Use>
  DEVICE void for_each_scaled(const Sweep &mine, unsigned start, unsigned count, bool scales, unsigned power_row,
                              Use use) const {
    if (!mine.active || mine.first_row >= count) return;
    const Element *values = shared + start * width + mine.weight;
    auto each = [&](auto scaled) {
      _Pragma("unroll 2") for (unsigned row = mine.first_row; row < count; row += mine.rows_at_once) {
        use(row, scaled(values + row * width));
      }
    };
    if (!scales) return each([&](const Element *x) { return load_aligned(x); });
    const Element *power = powers + power_row * width + mine.weight - mine.part;
    if (job.extension.degree == 1) {
      const Element factor = load_aligned(power);
      return each([&](const Element *x) { return f.multiply(load_aligned(x), factor); });
    }
    ROLLED for (unsigned row = mine.first_row; row < count; row += mine.rows_at_once) {
      use(row, product_part(f, *job.extension.table, mine.part, values + row * width - mine.part, power));
    }
  }

  // Folds the upper lanes onto the lower until one is left.
  DEVICE void sum_lanes(const Sweep &mine) const {
    unsigned lanes = job.lanes;
    ROLLED for (unsigned level = job.levels; level--;) {
      const unsigned half = 1u << level;
      for_each_scaled(mine, half * job.tile_columns, (lanes - half) * job.tile_columns, evaluates, level,
                      [&](unsigned row, const Element &upper) {
                        Element *lower = shared + row * width + mine.weight;
                        store_aligned(lower, f.add(load_aligned(lower), upper));
                      });
      lanes = half;
      block_barrier();
    }
  }

  DEVICE void store_results(const Sweep &mine) const {
    const uint64_t columns_left = job.columns - first_column;
    char *to = Single<F>::address(job.out, mine.point, first_column) + chunk * job.out_chunk_stride +
               mine.part * job.out.part_stride;
    for_each_scaled(mine, 0, columns_left < job.tile_columns ? columns_left : job.tile_columns, evaluates && chunk,
                    job.levels, [&](unsigned column, const Element &sum) {
                      f.store(to + column * job.out.column_stride, job.restores_radix ? f.to_montgomery(sum) : sum);
                    });
  }
};

template <class F, int Tile>
DEVICE void matrix(const matrix_arguments &job) {
  const MatrixBlock<F, Tile> block(job);
  block.sum_steps();
  block_barrier();
  const auto mine = block.sweep();
  block.sum_lanes(mine);
  block.store_results(mine);
}

KERNEL_VARIANT(matrix, narrow, true, F, 0)
KERNEL_VARIANT(matrix, medium, true, F, 1)
KERNEL_VARIANT(matrix, wide, MATRIX_TILES(F::WORDS) > 2, F, 2)

template <class F>
DEVICE void fold(const fold_arguments &job) {
  using Element = typename F::Element;
  const F f(job.field);
  const unsigned block_results = FOLD_THREADS >> job.log_lanes, lanes = 1u << job.log_lanes;
  const unsigned lane = (thread_index() << job.log_lanes) / FOLD_THREADS;
  const uint64_t result = uint64_t{block_index()} * block_results + (thread_index() & (block_results - 1));
  const uint64_t element = result / job.out.parts, part = result - element * job.out.parts;

  bool active = result < job.results;
  uint64_t column = element / job.points, point = element - column * job.points;
  uint64_t out_row = job.first_point + point, out_column = column;
  if (job.pairs && active) {
    column = job.pairs[element].column;
    point = job.pairs[element].point - job.first_point;
    active = point < job.points;
    out_row = element;
    out_column = 0;
  }

  Element sum = f.zero();
  if (active) {
    const Element *from =
        reinterpret_cast<const Element *>(job.partials) + (column * job.points + point) * job.out.parts + part;
    const uint64_t pitch = job.columns * job.points * job.out.parts;
    _Pragma("unroll 4") for (uint64_t chunk = lane; chunk < job.chunks; chunk += lanes) {
      sum = f.add(sum, load_aligned(from + chunk * pitch));
    }
  }
  Element *mine = static_cast<Element *>(shared_memory()) + thread_index();
  ROLLED for (unsigned half = lanes / 2; half; half /= 2) {
    if (lane >= half && lane < 2 * half) store_aligned(mine, sum);
    block_barrier();
    if (lane < half) sum = f.add(sum, load_aligned(mine + half * block_results));
  }
  if (!active || lane) return;
  if (job.reversed_bits) out_row = reversed_index(out_row, job.reversed_bits);
  f.store(Single<F>::address(job.out, out_row, out_column) + part * job.out.part_stride, sum);
}

template <class A>
DEVICE typename A::Value raise(const A &algebra, typename A::Value base, uint64_t exponent) {
  typename A::Value power = algebra.one();
  ROLLED for (; exponent; exponent /= 2) {
    if (exponent & 1) power = algebra.multiply(power, base);
    if (exponent > 1) base = algebra.multiply(base, base);
  }
  return power;
}

template <class A>
DEVICE void point_powers(const point_powers_arguments &job) {
  const A algebra(job.field, job.extension);
  const uint64_t item = uint64_t{block_index()} * POINT_POWERS_THREADS + thread_index();
  uint32_t run = item / job.point_count;
  const uint64_t column = item - run * job.point_count;
  if (run >= job.levels + job.steps.runs + job.chunks.runs) return;

  power_series series;
  uint32_t first = 1, end = 2;
  if (run < job.levels) {
    // Entry 1 of a series of its own.
    series = {job.reversed_bits ? reversed_index(1u << run, job.reversed_bits) : 1u << run, 2, run - 1, 0, 1};
  } else {
    run -= job.levels;
    series = run < job.steps.runs ? job.steps : job.chunks;
    first = (run < job.steps.runs ? run : run - job.steps.runs) * job.run;
    end = series.count - first < job.run ? series.count : first + job.run;
  }

  const char *from = A::address(job.points, 0, job.pairs ? job.pairs[column].point : column);
  const auto point = algebra.scale(algebra.load_raw(job.points, from),
                                   A::F::from_words(job.plain ? job.field.radix_squared : job.field.radix));
  const auto ratio = raise(algebra, point, series.stride);
  auto power = raise(algebra, ratio, first);
  ROLLED for (uint32_t i = first; i < end; i++) {
    if (i > first) power = algebra.multiply(power, ratio);
    uint32_t row = series.first_row + (series.reversed_bits ? reversed_index(i, series.reversed_bits) : i);
    algebra.store(job.table, A::address(job.table, row, column), power);
  }
}

ALGEBRA_VARIANTS(point_powers)
