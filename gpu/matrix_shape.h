// Chooses how the matrix kernel's blocks and threads divide a job.
#ifndef ZKPOLY_GPU_MATRIX_SHAPE_H
#define ZKPOLY_GPU_MATRIX_SHAPE_H

#include <stdbool.h>

#include "gpu/kernels/matrix.h"

// The size of the pieces when `total` is cut into as few as possible of at most `most`, all about equal. Never 0.
uint64_t even_share(uint64_t total, uint64_t most);

typedef struct matrix_problem {
  unsigned words, multiprocessors;
  bool evaluates;
  bool by_pair;  // a block takes a single point
  bool reversed; // lanes, steps and chunks must be powers of two
} matrix_problem;

typedef struct matrix_shape {
  unsigned tile, shared_bytes;
  uint64_t chunks;
} matrix_shape;

// Reads the sizes, the degree and a's strides from `arguments`, and writes the members from point_tiles to stage_steps.
matrix_shape matrix_shape_choose(const matrix_problem *problem, matrix_arguments *arguments);

#endif
