#include "plugin/tiling.h"

#include "plugin/operations.h"
#include "support/bits.h"
#include "support/failure.h"

// The first upload and the last download overlap nothing, so they should be a small part of the whole.
enum { WANTED_TILES = 16, SLOT_ALIGNMENT = 256 };

static bool is_staged(const plan_call *call, buffer_role role) {
  return call->buffers[role].bytes && call->buffers[role].space != ZKPOLY_SPACE_DEVICE;
}

// The other buffers are the same for every tile.
static bool has_batch_columns(const plan_shape *shape, buffer_role role) {
  if (role == ROLE_OUTPUT) return shape->operation != ZKPOLY_OP_QUOTIENT && !shape->pairs;
  return role != ROLE_POINTS && shape->matrices[role].degree;
}

// The matrix as the device sees it.
static matrix tile_matrix(const plan_shape *shape, const plan_call *call, buffer_role role, uint64_t width) {
  matrix m = shape->matrices[role];
  if (has_batch_columns(shape, role)) m.columns = width;
  if (is_staged(call, role)) m.stride = matrix_line_length(&m);
  matrix_measure(&m, shape->field);
  return m;
}

static zkpoly_status compile_tile(const tiling *t, const plan_call *call, uint64_t width, program *compiled,
                                  zkpoly_error *error) {
  plan_shape tile = *t->shape;
  tile.batch = width;
  tile.accumulate = tile.operation == ZKPOLY_OP_QUOTIENT;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) tile.matrices[role] = tile_matrix(t->shape, call, role, width);
  return operation_compile(t->context->gpu, &t->context->tune, &tile, compiled, error);
}

// A power of two, or the whole batch.
static uint64_t preferred_width(const tuning *tune, const plan_shape *shape, const plan_call *call) {
  uint64_t column_bytes = 0;
  uint64_t narrowest = 1;
  // With no copy back to overlap, pageable rows go faster whole than in pieces.
  bool one_way =
      !is_staged(call, ROLE_OUTPUT) || shape->operation == ZKPOLY_OP_EVALUATE || shape->operation == ZKPOLY_OP_QUOTIENT;
  bool whole_rows =
      one_way && shape->matrices[ROLE_INPUT].interleaved && call->buffers[ROLE_INPUT].space == ZKPOLY_SPACE_HOST;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    if (!is_staged(call, role) || !has_batch_columns(shape, role)) continue;
    const matrix *m = &shape->matrices[role];
    uint64_t element_bytes = (uint64_t)m->degree * shape->field->element_bytes;
    column_bytes += m->rows * element_bytes;
    if (m->interleaved) narrowest = UINT64_C(1) << ceil_log2(divide_up(tune->line_bytes, element_bytes));
  }
  if (!column_bytes || shape->pairs) return shape->batch;
  if (whole_rows && shape->matrices[ROLE_INPUT].bytes <= tune->group_bytes) return shape->batch;
  uint64_t tile_bytes = column_bytes * shape->batch / WANTED_TILES;
  tile_bytes = smaller(larger(tile_bytes, tune->least_tile_bytes), tune->most_tile_bytes);
  return smaller(larger(UINT64_C(1) << floor_log2(tile_bytes / column_bytes), narrowest), shape->batch);
}

static void lay_out(tiling *t, const plan_call *call, unsigned slots) {
  t->slots = slots;
  uint64_t end = 0;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    uint64_t bytes = is_staged(call, role) ? tile_matrix(t->shape, call, role, t->width).bytes : 0;
    t->offsets[role] = end;
    t->slot_bytes[role] = round_up(bytes, SLOT_ALIGNMENT);
    end += t->slot_bytes[role] * (has_batch_columns(t->shape, role) ? slots : 1);
  }
  bool in_place = call->in_place && !is_staged(call, ROLE_OUTPUT);
  t->workspace_offset = end;
  t->bytes = end + larger(program_workspace_bytes(&t->full, in_place), program_workspace_bytes(&t->last, in_place));
}

zkpoly_status tiling_choose(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                            uint64_t limit, tiling *t, zkpoly_error *error) {
  *t = (tiling){.context = context, .shape = shape, .width = preferred_width(&context->tune, shape, call)};
  for (;;) {
    uint64_t rest = t->width ? shape->batch % t->width : 0;
    TRY(compile_tile(t, call, t->width, &t->full, error));
    if (rest) TRY(compile_tile(t, call, rest, &t->last, error));
    lay_out(t, call, t->width < shape->batch ? STAGING_SLOTS : 1);
    // With one slot the copies still overlap each other, though not the kernels.
    if (t->bytes > limit) lay_out(t, call, 1);
    if (t->bytes <= limit || t->width <= 1 || shape->pairs) return ZKPOLY_OK;
    tiling_destroy(t);
    t->width = UINT64_C(1) << floor_log2(t->width - 1);
  }
}

void tiling_destroy(tiling *t) {
  program_destroy(&t->full);
  program_destroy(&t->last);
}

typedef struct tile {
  const program *work;
  plan_call call; // with every buffer on the device
  transfer uploads[ROLE_COUNT], downloads[ROLE_COUNT];
  unsigned upload_count, download_count, slot;
} tile;

static void place_buffer(const tiling *t, const plan_call *call, uint8_t *memory, buffer_role role, uint64_t first,
                         tile *part) {
  const plan_shape *shape = t->shape;
  const matrix *whole = &shape->matrices[role];
  uint64_t width = smaller(t->width, shape->batch - first);
  bool cut = has_batch_columns(shape, role);
  uint8_t *theirs = call->buffers[role].data;
  if (cut) theirs += matrix_offset(whole, 0, first) * shape->field->element_bytes;
  matrix m = tile_matrix(shape, call, role, width);
  part->call.buffers[role] = (zkpoly_buffer){.data = theirs, .bytes = m.bytes, .space = ZKPOLY_SPACE_DEVICE};
  if (!is_staged(call, role)) return;

  uint8_t *ours = memory + t->offsets[role] + (cut ? part->slot * t->slot_bytes[role] : 0);
  part->call.buffers[role].data = ours;
  uint64_t element_bytes = (uint64_t)m.degree * shape->field->element_bytes;
  transfer copy = {.host = theirs,
                   .device = ours,
                   .bytes = m.stride * element_bytes,
                   .lines = matrix_lines(&m),
                   .pitch = whole->stride * element_bytes,
                   .pinned = call->buffers[role].space == ZKPOLY_SPACE_PINNED};
  if ((role < ROLE_OUTPUT || shape->accumulate) && (cut || first == 0)) part->uploads[part->upload_count++] = copy;
  if (role >= ROLE_OUTPUT && (cut || first + width == shape->batch)) part->downloads[part->download_count++] = copy;
}

static void describe_tile(const tiling *t, const plan_call *call, uint8_t *memory, uint64_t index, tile *part) {
  const plan_shape *shape = t->shape;
  uint64_t first = index * t->width;
  *part =
      (tile){.work = first + t->width > shape->batch ? &t->last : &t->full, .call = *call, .slot = index % t->slots};
  part->call.stream = staging_stream(t->context->staging, LANE_COMPUTE);
  part->call.workspace.data = memory ? memory + t->workspace_offset : NULL;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    if (call->buffers[role].bytes) place_buffer(t, call, memory, role, first, part);
  }
  if (shape->operation == ZKPOLY_OP_QUOTIENT) {
    extended skipped = extended_power(shape->field, call_scalar(call, SCALAR_CHALLENGE), first);
    *call_set(&part->call, SCALAR_FACTOR) = extended_multiply(shape->field, call_scalar(call, SCALAR_FACTOR), &skipped);
  }
  if (shape->twisted_columns) *call_set(&part->call, SCALAR_POINT) = (extended){.part = {column_twist(shape, first)}};
}

static zkpoly_status compute(const tiling *t, const tile *part, uint64_t index, zkpoly_error *error) {
  staging *s = t->context->staging;
  backend *gpu = t->context->gpu;
  TRY(staging_mark(s, LANE_UPLOAD, part->slot, error));
  TRY(staging_await(s, LANE_COMPUTE, LANE_UPLOAD, part->slot, error));
  if (index >= t->slots) TRY(staging_await(s, LANE_COMPUTE, LANE_DOWNLOAD, part->slot, error));
  if (index == 0 && t->shape->operation == ZKPOLY_OP_QUOTIENT && !t->shape->accumulate) {
    const zkpoly_buffer *sum = &part->call.buffers[ROLE_OUTPUT];
    TRY(gpu->call->clear(gpu, sum->data, sum->bytes, part->call.stream, error));
  }
  TRY(program_run(part->work, &part->call, error));
  return staging_mark(s, LANE_COMPUTE, part->slot, error);
}

// Either tile may be null.
static zkpoly_status exchange(staging *s, const tile *arriving, bool slot_was_used, const tile *leaving,
                              zkpoly_error *error) {
  if (arriving && slot_was_used) TRY(staging_await(s, LANE_UPLOAD, LANE_COMPUTE, arriving->slot, error));
  if (leaving) TRY(staging_await(s, LANE_DOWNLOAD, LANE_COMPUTE, leaving->slot, error));
  TRY(staging_move(s, arriving ? arriving->uploads : NULL, arriving ? arriving->upload_count : 0,
                   leaving ? leaving->downloads : NULL, leaving ? leaving->download_count : 0, error));
  return leaving ? staging_mark(s, LANE_DOWNLOAD, leaving->slot, error) : ZKPOLY_OK;
}

zkpoly_status tiling_run(const tiling *t, const plan_call *call, zkpoly_error *error) {
  staging *s = t->context->staging;
  uint8_t *memory = NULL;
  TRY(staging_device_memory(s, t->bytes, &memory, error));
  uint64_t count = t->width ? divide_up(t->shape->batch, t->width) : 1;
  tile parts[2];
  const tile *previous = NULL;
  for (uint64_t index = 0; index < count; index++) {
    tile *part = &parts[index % 2];
    describe_tile(t, call, memory, index, part);
    TRY(exchange(s, part, index >= t->slots, previous, error));
    TRY(compute(t, part, index, error));
    previous = part;
  }
  TRY(exchange(s, NULL, false, previous, error));
  return staging_flush(s, error);
}
