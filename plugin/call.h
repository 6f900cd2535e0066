// The arguments of execute once they have been checked against a plan and their defaults filled in.
#ifndef ZKPOLY_PLUGIN_CALL_H
#define ZKPOLY_PLUGIN_CALL_H

#include "plugin/shape.h"

typedef enum call_scalar_role {
  SCALAR_SHIFT,
  SCALAR_FACTOR,
  SCALAR_POINT,
  SCALAR_CHALLENGE,
  CALL_SCALARS
} call_scalar_role;

typedef struct plan_call {
  void *stream;                      // the backend's handle
  zkpoly_buffer buffers[ROLE_COUNT]; // each with its matrix's `bytes`; all zero where that is 0
  zkpoly_buffer workspace;
  bool in_place;
  // A small job takes no longer than clearing these would, so the absent ones stay unwritten.
  bool given[CALL_SCALARS];
  extended scalars[CALL_SCALARS];
} plan_call;

// Plain, and 1 if absent.
const extended *call_scalar(const plan_call *call, call_scalar_role role);
// Where to write a scalar.
static inline extended *call_set(plan_call *call, call_scalar_role role) {
  call->given[role] = true;
  return &call->scalars[role];
}

// Launches and writes nothing.
zkpoly_status call_check(const zkpoly_plan *plan, const zkpoly_execute_args *args, plan_call *call,
                         zkpoly_error *error);
// Its two halves. The second comes between the main backend's enter and leave, which an execute pays for only once.
zkpoly_status call_read(const zkpoly_plan *plan, const zkpoly_execute_args *args, plan_call *call, zkpoly_error *error);
zkpoly_status call_check_spaces(const zkpoly_plan *plan, const plan_call *call, zkpoly_error *error);

#endif
