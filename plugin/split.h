// Ways to cut up an operation on host data when even its smallest tile is too large for the device.
#ifndef ZKPOLY_PLUGIN_SPLIT_H
#define ZKPOLY_PLUGIN_SPLIT_H

#include "plugin/objects.h"

// Both come between staging_begin and staging_end, and set `needed` to the device bytes that they take. If that is over
// the limit, it is the least that would do and nothing has been written.

// Does each column as a matrix, in two passes of short transforms.
bool splits_as_transform(const plan_shape *shape);
zkpoly_status run_split_transform(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                                  uint64_t limit, uint64_t *needed, zkpoly_error *error);

// Does a few polynomials' pairs at a time.
zkpoly_status run_split_pairs(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                              uint64_t limit, uint64_t *needed, zkpoly_error *error);

#endif
