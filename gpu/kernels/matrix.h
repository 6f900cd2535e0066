// The arguments of the three kernels behind dot products and evaluation.
//
// Both are the product of the data by a matrix of weights. A block takes a tile of columns, a tile of points and a
// chunk of rows. Row `lane + lanes * step` of the chunk belongs to one of the block's lanes, which are summed at the
// end. In a dot product that row has its own weights. In an evaluation z^row splits into z^(lanes * step), which all
// lanes share, z^lane, which Horner's rule supplies while the lanes are summed, and the power that starts the chunk.
#ifndef ZKPOLY_GPU_KERNELS_MATRIX_H
#define ZKPOLY_GPU_KERNELS_MATRIX_H

#include "gpu/kernels/operand.h"

#define MATRIX_THREADS 128
#define FOLD_THREADS 256
#define POINT_POWERS_THREADS 128

// A thread sums CELLS (column, lane) pairs against WEIGHTS weights, with DEPTH steps of loads in flight. The register
// file decides these for each size of tile, 0 to 2, and only small fields have room for the largest.
#define MATRIX_TILES(words) ((words) < 4 ? 3 : 2)
#define MATRIX_CELLS(words, tile) ((words) >= 4 ? 1 : (words) == 2 && (tile) == 2 ? 2 : 4)
#define MATRIX_WEIGHTS(words, tile) ((tile) == 0 ? 1 : (tile) * ((words) == 1 ? 4 : 2))
#define MATRIX_DEPTH(words) ((words) < 4 ? 4 : 2)
#define MATRIX_BLOCKS(words, tile) \
  ((words) == 1 ? ((tile) ? 6 - (int)(tile) : 8) : ((words) == 12 ? 3 : 4) - ((tile) > 0))

typedef struct matrix_arguments {
  field_constants field;
  extension_constants extension;
  operand a;       // base elements
  operand weights; // a column for each point
  operand out;     // a row for each point
  uint64_t out_chunk_stride;
  uint64_t rows, columns, points;
  // With pairs, each takes the place of a point, and there is one column.
  const kernel_pair *pairs;
  // Evaluation only, and laid out as the weights are: z^(2^k) for each level of the lanes, and each chunk's power.
  const char *level_powers, *chunk_powers;
  uint32_t point_tiles, column_tiles, tile_points, tile_columns;
  uint32_t log_weight_groups; // threads split into groups, each with its own share of the tile's weights
  uint32_t thread_columns, thread_lanes;
  uint32_t columns_adjacent;         // neighbouring threads take neighbouring columns, not lanes
  uint32_t cell_columns, cell_lanes; // from one of a thread's cells to the next
  uint32_t lanes, levels, steps;
  uint32_t stage_steps;          // whose weights are in shared memory at once; a multiple of the depth
  uint32_t restores_radix;       // plain weights leave the sum divided by it
  uint32_t negated_multiples[2]; // for one-word fields: -k p and -2 k p, where k p has 31 bits
} matrix_arguments;

// Sums the chunks' partial results, which are dense: chunk, then column, then point, then part.
typedef struct fold_arguments {
  field_constants field;
  const char *partials;
  operand out;
  const kernel_pair *pairs; // only these results, from the full grid
  uint64_t results;         // base elements to write
  uint64_t chunks, columns, points, first_point;
  uint32_t log_lanes;     // threads that share a result
  uint32_t reversed_bits; // of out's rows; 0 for natural order
} fold_arguments;

// z^(stride * i) for i < count, at rows from first_row.
typedef struct power_series {
  uint64_t stride;
  uint32_t count, first_row;
  uint32_t reversed_bits; // 0 for natural order
  uint32_t runs;
} power_series;

// A thread writes one level's power, or one run of a series, for one point. The levels' rows come first.
typedef struct point_powers_arguments {
  field_constants field;
  extension_constants extension;
  operand points, table;
  const kernel_pair *pairs; // if set, column i of the table is for pair i's point
  uint64_t point_count;
  uint32_t levels, run;
  uint32_t reversed_bits; // of the data's rows; 0 for natural order
  uint32_t plain;
  power_series steps, chunks;
} point_powers_arguments;

#endif
