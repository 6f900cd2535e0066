#include "gpu/matrix_shape.h"

#include <math.h>

#include "support/bits.h"

enum {
  STAGE_BYTES = 16 << 10,
  MOST_DOT_STEPS = 1 << 20,    // keeps a chunk's rows within 31 bits
  MOST_EVALUATION_STEPS = 1024 // keeps the table of powers small
};

static uint64_t power_of_two_below(uint64_t x) { return UINT64_C(1) << floor_log2(x); }
static uint64_t power_of_two_above(uint64_t x) { return UINT64_C(1) << ceil_log2(x); }

uint64_t even_share(uint64_t total, uint64_t most) {
  uint64_t pieces = most > 1 ? divide_up(total, most) : total;
  uint64_t share = pieces ? divide_up(total, pieces) : 0;
  return share ? share : 1;
}

// Padding wastes products, while fewer weights for a thread or a block mean more loads for each product.
static unsigned choose_weights(const matrix_problem *problem, matrix_arguments *arguments) {
  unsigned degree = arguments->extension.degree;
  // With few rows and columns, only points can keep a block's threads busy.
  uint64_t cells = smaller(arguments->rows, 4096) * smaller(arguments->columns, 4096);
  uint64_t useful_groups = larger(4, 4096 / cells);
  unsigned best = 0;
  double least_cost = INFINITY;
  for (unsigned tile = MATRIX_TILES(problem->words); tile--;) {
    unsigned weights = MATRIX_WEIGHTS(problem->words, tile);
    for (unsigned groups = 1; groups <= useful_groups && groups * weights <= MATRIX_THREADS; groups *= 2) {
      unsigned width = groups * weights;
      if (width < degree) continue;
      unsigned points = problem->by_pair ? 1 : width / degree;
      double loads = 2.0 / problem->words * (1.0 / weights + 1.0 / width);
      double cost = (double)divide_up(arguments->points, points) * width * (1 + loads);
      if (cost >= least_cost) continue;
      least_cost = cost;
      best = tile;
      arguments->log_weight_groups = floor_log2(groups);
      arguments->tile_points = points;
    }
  }
  return best;
}

// Neighbouring threads read neighbouring memory. Beyond that, a dot product wants many columns to share its weights.
static void choose_cells(const matrix_problem *problem, matrix_arguments *arguments, unsigned tile) {
  unsigned cells = MATRIX_CELLS(problem->words, tile);
  uint64_t threads = MATRIX_THREADS >> arguments->log_weight_groups;
  uint64_t rows = arguments->rows;
  uint64_t columns = arguments->columns;
  bool adjacent = columns > 1 && arguments->a.column_stride < arguments->a.row_stride;
  // Threads across a row span a warp at most; threads down a column span at least 64 bytes.
  uint64_t least_lanes = adjacent ? threads / 32 : larger(16 / problem->words, 4);
  uint64_t most_thread_columns = threads >> floor_log2(smaller(smaller(least_lanes, rows), threads));
  uint64_t most_columns = most_thread_columns * cells;
  if (problem->evaluates && !adjacent) most_columns = smaller(most_columns, threads * cells >> floor_log2(rows / 256));
  uint64_t tile_columns = even_share(columns, most_columns);

  // Only in an evaluation do a thread's cells share their weights if they lie in different lanes.
  bool across = !problem->evaluates || tile_columns > most_thread_columns;
  uint64_t thread_columns = across ? (tile_columns - 1) / cells + 1 : tile_columns;
  uint64_t thread_lanes = smaller(threads / thread_columns, power_of_two_above(divide_up(rows, across ? 1 : cells)));
  if (!adjacent || problem->reversed) thread_lanes = power_of_two_below(thread_lanes);

  arguments->columns_adjacent = adjacent;
  arguments->thread_columns = (uint32_t)thread_columns;
  arguments->thread_lanes = (uint32_t)thread_lanes;
  arguments->cell_columns = across ? arguments->thread_columns : 0;
  arguments->cell_lanes = across ? 0 : arguments->thread_lanes;
  arguments->tile_columns = arguments->thread_columns * (across ? cells : 1);
  arguments->lanes = arguments->thread_lanes * (across ? 1 : cells);
  arguments->levels = ceil_log2(arguments->lanes);
  arguments->column_tiles = (uint32_t)divide_up(columns, arguments->tile_columns);
}

// Blocks run in waves, so this tries the counts of chunks that just fill one. Costs are in steps.
static void choose_steps(const matrix_problem *problem, matrix_arguments *arguments, unsigned tile) {
  uint64_t block_cost = problem->words < 4 ? 24 : 10;
  uint64_t fold_cost = 48 / problem->words;
  uint64_t resident = (uint64_t)problem->multiprocessors * MATRIX_BLOCKS(problem->words, tile);
  uint64_t tiles = divide_up(arguments->points, arguments->tile_points) * arguments->column_tiles;
  uint64_t all_steps = divide_up(arguments->rows, arguments->lanes);
  uint64_t least_chunks = divide_up(all_steps, problem->evaluates ? MOST_EVALUATION_STEPS : MOST_DOT_STEPS);
  uint64_t least_waves = tiles * least_chunks / resident;
  uint64_t least_cost = UINT64_MAX;
  for (uint64_t waves = least_waves; waves <= least_waves + 8; waves++) {
    uint64_t steps = divide_up(all_steps, larger(waves * resident / tiles, least_chunks));
    steps = smaller(round_up(steps, MATRIX_DEPTH(problem->words)), all_steps);
    if (problem->reversed) steps = power_of_two_above(steps);
    uint64_t chunks = divide_up(all_steps, steps);
    uint64_t cost = divide_up(tiles * chunks, resident) * (steps + block_cost) + (chunks > 1 ? fold_cost : 0);
    if (cost >= least_cost) continue;
    least_cost = cost;
    arguments->steps = (uint32_t)steps;
  }
}

matrix_shape matrix_shape_choose(const matrix_problem *problem, matrix_arguments *arguments) {
  unsigned tile = choose_weights(problem, arguments);
  choose_cells(problem, arguments, tile);
  choose_steps(problem, arguments, tile);

  unsigned depth = MATRIX_DEPTH(problem->words);
  unsigned row_bytes = 4 * problem->words * (MATRIX_WEIGHTS(problem->words, tile) << arguments->log_weight_groups);
  unsigned step_bytes = row_bytes * (problem->evaluates ? 1 : arguments->lanes);
  uint64_t rounds = smaller(larger(STAGE_BYTES / step_bytes / depth, 1), divide_up(arguments->steps, depth));
  arguments->stage_steps = (uint32_t)rounds * depth;
  unsigned sums_bytes = row_bytes * arguments->lanes * arguments->tile_columns;
  unsigned powers_bytes = problem->evaluates ? row_bytes * (arguments->levels + 1) : 0;
  return (matrix_shape){
      .tile = tile,
      .shared_bytes = powers_bytes + (unsigned)larger(arguments->stage_steps * step_bytes, sums_bytes),
      .chunks = divide_up(arguments->rows, (uint64_t)arguments->lanes * arguments->steps)};
}
