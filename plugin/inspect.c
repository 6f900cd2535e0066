#include "plugin/inspect.h"

#include <string.h>

#include "plugin/objects.h"
#include "support/failure.h"

const plan_shape *inspect_shape(const zkpoly_plan *plan) { return &plan->shape; }

thread_pool *inspect_pool(const zkpoly_plan *plan) { return plan->context->pool; }

zkpoly_status inspect_wait(const zkpoly_plan *plan, const plan_call *call, zkpoly_error *error) {
  backend *owner = plan->context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, true, status, owner->call->stream_synchronize(owner, call->stream, error));
  return status;
}

zkpoly_status inspect_read(const zkpoly_plan *plan, const plan_call *call, buffer_role role, uint64_t offset,
                           uint64_t bytes, uint64_t lines, uint64_t pitch, void *to, zkpoly_error *error) {
  if (!bytes || !lines) return ZKPOLY_OK;
  if (lines == 1 || pitch == bytes) {
    bytes *= lines;
    pitch = bytes;
    lines = 1;
  }
  const uint8_t *from = (const uint8_t *)call->buffers[role].data + offset;
  backend *gpu = plan->context->gpu;
  zkpoly_status status = ZKPOLY_OK;
  if (gpu && call->buffers[role].space == ZKPOLY_SPACE_DEVICE) {
    copy_region region = {to, from, bytes, lines, bytes, pitch};
    INSIDE(gpu, true, status, readers_download(&plan->context->readers, gpu, &region, error));
  } else {
    for (uint64_t line = 0; line < lines; line++) memcpy((uint8_t *)to + line * bytes, from + line * pitch, bytes);
  }
  return status;
}
