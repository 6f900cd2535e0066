// Divides a batch on the host among a context's devices, each of which takes a run of columns.
#ifndef ZKPOLY_PLUGIN_SHARING_H
#define ZKPOLY_PLUGIN_SHARING_H

#include "plugin/objects.h"

// Comes between the enter and leave of `device`'s GPU.
typedef zkpoly_status (*share_runner)(const zkpoly_context *device, const plan_shape *shape, const plan_call *call,
                                      zkpoly_error *error);

// Returns when every device has stopped, with the failure of the first in the list that had one. Work that cannot be
// divided, or is too small for that to pay, all goes to the first device.
zkpoly_status run_shared(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                         share_runner run, zkpoly_error *error);

#endif
