// What verification may see of a plan and of the caller's data.
#ifndef ZKPOLY_PLUGIN_INSPECT_H
#define ZKPOLY_PLUGIN_INSPECT_H

#include "plugin/call.h"
#include "support/pool.h"

const plan_shape *inspect_shape(const zkpoly_plan *plan);
thread_pool *inspect_pool(const zkpoly_plan *plan);

// Waits for the call's stream. Do this before reading.
zkpoly_status inspect_wait(const zkpoly_plan *plan, const plan_call *call, zkpoly_error *error);

// Copies `lines` runs of `bytes` each to dense host memory, and returns when they are there. The first run is at byte
// `offset` of the buffer and the rest follow `pitch` bytes apart. Any thread may call, the pool's included.
zkpoly_status inspect_read(const zkpoly_plan *plan, const plan_call *call, buffer_role role, uint64_t offset,
                           uint64_t bytes, uint64_t lines, uint64_t pitch, void *to, zkpoly_error *error);

#endif
