#include "plugin/sharing.h"

#include <inttypes.h>

#include "support/bits.h"
#include "support/failure.h"

typedef struct sharing {
  const zkpoly_context *context;
  const plan_shape *shape;
  const plan_call *call;
  share_runner run;
  uint64_t count;
  zkpoly_status statuses[ZKPOLY_MAX_DEVICES];
  zkpoly_error errors[ZKPOLY_MAX_DEVICES];
} sharing;

// Each share is at least one tile, and its interleaved rows are still worth copying.
static uint64_t count_shares(const zkpoly_context *context, const plan_shape *shape, const plan_call *call) {
  if (shape->operation == ZKPOLY_OP_QUOTIENT || shape->pairs) return 1;
  uint64_t count = smaller(context->device_count, shape->batch);
  uint64_t bytes = 0;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    if (!call->buffers[role].bytes) continue;
    if (call->buffers[role].space == ZKPOLY_SPACE_DEVICE) return 1;
    if (role == ROLE_POINTS) continue;
    const matrix *m = &shape->matrices[role];
    uint64_t row_bytes = m->columns * m->degree * shape->field->element_bytes;
    bytes += m->rows * row_bytes;
    if (m->interleaved) count = smaller(count, row_bytes / context->tune.line_bytes);
  }
  return smaller(count, bytes / context->tune.least_tile_bytes);
}

static void keep_columns(plan_shape *shape, plan_call *call, uint64_t first, uint64_t end) {
  shape->batch = end - first;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    matrix *m = &shape->matrices[role];
    if (role == ROLE_POINTS || !m->degree) continue;
    m->columns = shape->batch;
    matrix_measure(m, shape->field);
    zkpoly_buffer *buffer = &call->buffers[role];
    if (!buffer->bytes) continue;
    buffer->data = (uint8_t *)buffer->data + matrix_offset(m, 0, first) * shape->field->element_bytes;
    buffer->bytes = m->bytes;
  }
}

static void run_share(void *argument, uint64_t index, unsigned worker) {
  (void)worker;
  sharing *work = argument;
  plan_shape shape = *work->shape;
  plan_call call = *work->call;
  keep_columns(&shape, &call, shape.batch * index / work->count, shape.batch * (index + 1) / work->count);
  const zkpoly_context *device = work->context->devices[index];
  zkpoly_error *error = &work->errors[index];
  INSIDE(device->gpu, true, work->statuses[index], work->run(device, &shape, &call, error));
}

zkpoly_status run_shared(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                         share_runner run, zkpoly_error *error) {
  uint64_t count = count_shares(context, shape, call);
  if (count <= 1) return run(context, shape, call, error);
  sharing work = {.context = context, .shape = shape, .call = call, .run = run, .count = count};
  pool_run(context->feeders, count, run_share, &work);
  for (uint64_t i = 0; i < count; i++) {
    if (work.statuses[i] == ZKPOLY_OK) continue;
    return FAIL(error, work.statuses[i], "on device %" PRId32 ", %.480s", context->devices[i]->device,
                work.errors[i].message);
  }
  return ZKPOLY_OK;
}
