// One level of a subproduct forest in the workspace: a short polynomial for each node and each polynomial of a batch.
#ifndef ZKPOLY_PLUGIN_SHEET_H
#define ZKPOLY_PLUGIN_SHEET_H

#include "plugin/program.h"

// Part k of a node's polynomial for member j of the batch is column (k * batch + j) * nodes + node of `cells`, so one
// transform takes them all. Long columns are contiguous and short ones interleaved.
typedef struct sheet {
  operand cells;
  uint64_t nodes, batch;
  unsigned degree;
} sheet;

typedef struct transform_options {
  uint64_t input_rows;
  bool inverse_root;
  scalar_source ratio;
} transform_options;

sheet sheet_reserve(builder *b, uint64_t rows, uint64_t nodes, uint64_t batch, unsigned degree);
// The same memory in another shape, which must be no larger.
sheet sheet_reshape(sheet x, uint64_t rows, uint64_t nodes, uint64_t batch);
sheet sheet_from_row(sheet x, uint64_t row);
sheet sheet_from_node(sheet x, uint64_t node);

// Extension elements: the batch's first member with a column for each node, or row 0 with a row for each node.
operand sheet_nodes(sheet x);
operand sheet_first_row(sheet x);

// Between natural coefficients and reversed values, with the field's default root.
void sheet_transform(builder *b, job_kind kind, uint64_t size, sheet from, sheet to, transform_options options);
// Over out's batch. An input with one node, or a batch of one, is repeated.
void sheet_multiply(builder *b, uint64_t rows, uint64_t nodes, sheet x, sheet y, sheet out);

#endif
