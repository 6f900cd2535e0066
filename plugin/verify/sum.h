// The one pass over data that every check is made of: a matrix summed with a weight for each row and each column.
#ifndef ZKPOLY_PLUGIN_VERIFY_SUM_H
#define ZKPOLY_PLUGIN_VERIFY_SUM_H

#include "plugin/inspect.h"
#include "plugin/verify/weights.h"

typedef struct inspection {
  const zkpoly_plan *plan;
  const plan_call *call;
  const algebra *algebra;
  unsigned rounds;
} inspection;

typedef enum treatment {
  TREAT_AS_INPUT,
  TREAT_AS_RESULT, // must be reduced
  TREAT_TIMES_SECOND,
  TREAT_INVERTED
} treatment;

typedef struct summand {
  buffer_role role;
  treatment treatment;
  weighting rows, columns;
  bool one_column; // only `column`, as if it were the first
  uint64_t column;
} summand;

// Adds each round's sum to its element of `totals`, which have the field's degree.
zkpoly_status add_weighted_sum(const inspection *in, const summand *what, span totals, zkpoly_error *error);

// Reads part of a matrix as dense integers in the matrix's layout.
zkpoly_status read_tile(const inspection *in, buffer_role role, selection rows, selection columns, word *to,
                        zkpoly_error *error);

#endif
