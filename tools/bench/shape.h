// The jobs that a benchmark times.
#ifndef ZKPOLY_TOOLS_BENCH_SHAPE_H
#define ZKPOLY_TOOLS_BENCH_SHAPE_H

#include <stdbool.h>
#include <stddef.h>

#include "plugin/zkpoly.h"

// What a word of the op column stands for.
typedef struct bench_operation {
  const char *name;
  uint32_t operation;
  unsigned inputs;
  bool in_place; // unless the user asks otherwise
  bool shifted, scaled, from_values;
  bool extension;  // over the field's usual extension
  bool transposes; // the output has the other layout
  bool plain_copy; // memory_copy does the work; the plan only verifies it
} bench_operation;

typedef struct shape {
  const bench_operation *kind;
  char op[24];
  char field[256];
  uint32_t orders, layout;
  uint64_t log_length, batch, points, blowup;
  double peer_ms; // 0 if there is no peer
} shape;

typedef struct shape_list {
  shape *items; // the caller frees this
  size_t count;
} shape_list;

typedef struct shape_text {
  char line[400];
} shape_text;

#define SHAPE_HEADER "op,field,order,layout,log_n,batch,points"

// Appends the rows of a CSV table, which it overwrites as it reads. `source` names the table in messages.
zkpoly_status shapes_parse(const char *source, char *table, shape_list *shapes, zkpoly_error *error);
// The row's cells under SHAPE_HEADER.
shape_text shape_format(const shape *row);

#endif
