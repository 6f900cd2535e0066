// A plan's descriptor once it has been checked and its defaults filled in.
#ifndef ZKPOLY_PLUGIN_SHAPE_H
#define ZKPOLY_PLUGIN_SHAPE_H

#include <stddef.h>

#include "fields/circle/circle.h"
#include "fields/field.h"

// The buffers of execute: those that are read, then those that are written.
typedef enum buffer_role {
  ROLE_INPUT,
  ROLE_SECOND,
  ROLE_THIRD,
  ROLE_POINTS,       // point_count rows; one column, or x and y on the circle
  ROLE_OPENINGS,     // one row, a column for each polynomial
  ROLE_OUTPUT,       // EVALUATE: a row for each point, or one column with a row for each pair. QUOTIENT: one column
  ROLE_COEFFICIENTS, // length rows
  ROLE_COUNT
} buffer_role;

// Every buffer holds a matrix with a polynomial in each column. It is all zero if the operation does not use it.
typedef struct matrix {
  uint64_t rows, columns;
  uint64_t stride; // in elements of `degree` parts, between rows if interleaved and else between columns
  uint64_t bytes;  // from the first element to the end of the last
  unsigned degree; // base elements in each element
  bool interleaved, reversed;
} matrix;

typedef struct plan_shape {
  const field *field;
  uint32_t operation;
  bool from_values, keep_coefficients, accumulate, on_circle;
  uint64_t length, batch;
  uint64_t domain; // the order of `root`: length, or length * blowup; 0 if the operation has no root
  element root;
  circle_domain input_circle, output_circle; // on the circle, in place of the root: of `length` and `domain` points
  uint64_t point_count;
  const zkpoly_pair *pairs; // null for the full grid
  uint64_t pair_count;
  matrix matrices[ROLE_COUNT];

  // Only in the first half of a split transform, whose whole batch has this many columns. Output i of column j is
  // multiplied by (point * twist^k)^i, where k is j in the input's order.
  uint64_t twisted_columns;
  element twist;
} plan_shape;

static inline bool takes_values(const plan_shape *shape) {
  return shape->from_values || shape->operation == ZKPOLY_OP_INTT;
}
static inline bool gives_values(const plan_shape *shape) {
  return shape->operation == ZKPOLY_OP_NTT || shape->operation == ZKPOLY_OP_EXTEND;
}

// Null unless the plan is on the circle.
static inline const circle_domain *circle_of(const plan_shape *shape, buffer_role role) {
  if (!shape->on_circle) return NULL;
  return role == ROLE_INPUT ? &shape->input_circle : &shape->output_circle;
}

// In base elements, from the start of the buffer.
static inline uint64_t matrix_offset(const matrix *m, uint64_t position, uint64_t column) {
  return (m->interleaved ? position * m->stride + column : column * m->stride + position) * m->degree;
}

// A line is a run of elements with no gap: a row if interleaved, else a column.
static inline uint64_t matrix_lines(const matrix *m) { return m->interleaved ? m->rows : m->columns; }
static inline uint64_t matrix_line_length(const matrix *m) { return m->interleaved ? m->columns : m->rows; }

// Whether one can be written over the other.
bool matrices_coincide(const matrix *a, const matrix *b);
// Works out `bytes` from the other members; UINT64_MAX on overflow.
void matrix_measure(matrix *m, const field *f);

// Checks that the field has a root of this order.
zkpoly_status check_order(const field *f, const char *name, uint64_t order, zkpoly_error *error);

// The buffer's member of zkpoly_execute_args.
const char *role_name(buffer_role role);
const char *operation_name(uint32_t operation);

// Checks a descriptor of this header's size. The shape borrows the field and the descriptor's pairs.
zkpoly_status shape_check(const zkpoly_plan_desc *desc, const field *f, plan_shape *shape, zkpoly_error *error);

#endif
