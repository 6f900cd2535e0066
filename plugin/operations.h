// Turns each operation of the ABI into jobs, the same way for every backend.
#ifndef ZKPOLY_PLUGIN_OPERATIONS_H
#define ZKPOLY_PLUGIN_OPERATIONS_H

#include "plugin/program.h"
#include "plugin/tuning.h"

// Call between the backend's enter and leave.
zkpoly_status operation_compile(backend *owner, const tuning *tune, const plan_shape *shape, program *compiled,
                                zkpoly_error *error);

// twist^k for a column of a twisted shape.
element column_twist(const plan_shape *shape, uint64_t column);

#endif
