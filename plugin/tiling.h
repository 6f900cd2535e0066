// Runs an operation on a GPU in tiles of columns, each uploaded and downloaded while its neighbours are at work.
#ifndef ZKPOLY_PLUGIN_TILING_H
#define ZKPOLY_PLUGIN_TILING_H

#include "plugin/objects.h"

typedef struct tiling {
  const zkpoly_context *context;
  const plan_shape *shape;
  uint64_t width; // columns in each tile but the last
  unsigned slots; // tiles on the device at once
  program full, last;
  // Where in the staging memory each host buffer's slots start, and the size of one.
  uint64_t offsets[ROLE_COUNT], slot_bytes[ROLE_COUNT];
  uint64_t workspace_offset, bytes;
} tiling;

// All of these come between staging_begin and staging_end.

// Finds tiles that need at most `limit` device bytes. If there are none, `bytes` is the least that would do. Of the
// call it looks only at the buffers' spaces and `in_place`. Destroy the result whatever the status.
zkpoly_status tiling_choose(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                            uint64_t limit, tiling *t, zkpoly_error *error);
void tiling_destroy(tiling *t);

// Returns when the results are in the caller's buffers.
zkpoly_status tiling_run(const tiling *t, const plan_call *call, zkpoly_error *error);

#endif
