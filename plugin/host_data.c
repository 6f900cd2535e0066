#include "plugin/host_data.h"

#include "plugin/descriptor.h"
#include "plugin/sharing.h"
#include "plugin/split.h"
#include "plugin/tiling.h"
#include "support/bits.h"

// This share of the free memory is left to tables and to the driver.
enum { SPARED_FRACTION = 16 };
// Lines are few and long if their length is more than this many times their number.
enum { LONG_LINE_RATIO = 1024 };

// Where position does not matter, rows can be tiled as well as columns. Cutting between lines gives the longest copies,
// but a few long lines are cut along their length.
static void orient_for_tiling(plan_shape *shape) {
  uint32_t operation = shape->operation;
  if (operation < ZKPOLY_OP_ADD || operation == ZKPOLY_OP_SCALE || operation == ZKPOLY_OP_REORDER) return;
  const matrix *input = &shape->matrices[ROLE_INPUT];
  uint64_t lines = matrix_lines(input);
  if (input->interleaved == (lines == 1 || matrix_line_length(input) > LONG_LINE_RATIO * lines)) return;
  for (matrix *m = shape->matrices; m < shape->matrices + ROLE_COUNT; m++) {
    *m = (matrix){m->columns, m->rows, m->stride, m->bytes, m->degree, !m->interleaved, false};
  }
  shape->length = input->rows;
  shape->batch = input->columns;
}

static zkpoly_status find_limit(const zkpoly_context *context, uint64_t *limit, zkpoly_error *error) {
  uint64_t free_bytes = 0;
  TRY(context->gpu->call->free_bytes(context->gpu, &free_bytes, error));
  *limit = staging_device_bytes(context->staging) + free_bytes - free_bytes / SPARED_FRACTION;
  if (context->memory_budget) *limit = smaller(*limit, context->memory_budget);
  return ZKPOLY_OK;
}

static zkpoly_status run_tiles(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                               uint64_t *limit, uint64_t *needed, zkpoly_error *error) {
  tiling tiles;
  *limit = context->memory_budget ? context->memory_budget : UINT64_MAX;
  zkpoly_status status = tiling_choose(context, shape, call, *limit, &tiles, error);
  // Asking what is free is slow, so it waits until more memory is wanted.
  if (status == ZKPOLY_OK && tiles.bytes > staging_device_bytes(context->staging)) {
    status = find_limit(context, limit, error);
    if (status == ZKPOLY_OK && tiles.bytes > *limit) {
      tiling_destroy(&tiles);
      status = tiling_choose(context, shape, call, *limit, &tiles, error);
    }
  }
  *needed = tiles.bytes;
  if (status == ZKPOLY_OK && *needed <= *limit) status = tiling_run(&tiles, call, error);
  tiling_destroy(&tiles);
  return status;
}

static zkpoly_status run_within_limit(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                                      zkpoly_error *error) {
  uint64_t limit = 0;
  uint64_t needed = 0;
  TRY(run_tiles(context, shape, call, &limit, &needed, error));
  if (needed <= limit) return ZKPOLY_OK;
  uint64_t needed_split = UINT64_MAX;
  if (shape->pairs) TRY(run_split_pairs(context, shape, call, limit, &needed_split, error));
  if (splits_as_transform(shape)) TRY(run_split_transform(context, shape, call, limit, &needed_split, error));
  if (needed_split <= limit) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "%s is %" PRIu64 " bytes, but this %s on host data needs at least %" PRIu64,
              limit == context->memory_budget ? "memory_budget" : "the device's spare memory", limit,
              operation_name(shape->operation), smaller(needed, needed_split));
}

static zkpoly_status run_on_device(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                                   zkpoly_error *error) {
  TRY(staging_begin(context->staging, error));
  return staging_end(context->staging, run_within_limit(context, shape, call, error));
}

zkpoly_status run_host_data(const zkpoly_plan *plan, const plan_call *call, zkpoly_error *error) {
  plan_shape shape = plan->shape;
  orient_for_tiling(&shape);
  return run_shared(plan->context, &shape, call, run_on_device, error);
}
