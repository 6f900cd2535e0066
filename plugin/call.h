// The arguments of execute once they have been checked against a plan and their defaults filled in.
#ifndef ZKPOLY_PLUGIN_CALL_H
#define ZKPOLY_PLUGIN_CALL_H

#include "plugin/shape.h"

typedef struct plan_call {
  void *stream;                      // the backend's handle
  zkpoly_buffer buffers[ROLE_COUNT]; // each with its matrix's `bytes`; all zero where that is 0
  zkpoly_buffer workspace;
  bool in_place;
  extended shift, factor, point, challenge; // plain; 1 where absent
} plan_call;

// Launches and writes nothing.
zkpoly_status call_check(const zkpoly_plan *plan, const zkpoly_execute_args *args, plan_call *call,
                         zkpoly_error *error);

#endif
