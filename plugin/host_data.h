#ifndef ZKPOLY_PLUGIN_HOST_DATA_H
#define ZKPOLY_PLUGIN_HOST_DATA_H

#include "plugin/objects.h"

// Runs a call that has host or pinned buffers on the GPU, within the memory budget, and returns when it is done. Call
// between the backend's enter and leave.
zkpoly_status run_host_data(const zkpoly_plan *plan, const plan_call *call, zkpoly_error *error);

#endif
