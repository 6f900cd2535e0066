// The four-step transform of n = m1 m2 points. With input index k1 m2 + k2 and output index i1 + m1 i2, the first pass
// takes k1 to i1 for each k2 and multiplies by root^(i1 k2), and the second takes k2 to i2 for each i1.
#include <stdlib.h>

#include "plugin/split.h"
#include "plugin/tiling.h"
#include "support/bits.h"
#include "support/failure.h"
#include "support/host_memory.h"

enum { ROOM_FOR_COLUMNS = 32 };

typedef struct pass {
  plan_shape shape;
  plan_call call;
  tiling tiles;
} pass;

bool splits_as_transform(const plan_shape *shape) {
  const matrix *input = &shape->matrices[ROLE_INPUT];
  return shape->operation <= ZKPOLY_OP_INTT && !shape->on_circle && shape->length >= 4 &&
         input->rows == shape->length && !input->interleaved && !shape->matrices[ROLE_OUTPUT].interleaved;
}

static matrix dense_matrix(const plan_shape *shape, bool interleaved, bool reversed) {
  matrix m = {
      .rows = shape->length, .columns = shape->batch, .degree = 1, .interleaved = interleaved, .reversed = reversed};
  m.stride = matrix_line_length(&m);
  matrix_measure(&m, shape->field);
  return m;
}

// A shift scales the coefficients by their index, of which `stepped` says that this pass has the high part.
static pass make_pass(const plan_shape *whole, const plan_call *call, unsigned log_length, bool stepped) {
  pass p = {.shape = *whole, .call = *call};
  p.shape.length = p.shape.domain = UINT64_C(1) << log_length;
  p.shape.batch = whole->length >> log_length;
  p.shape.root = element_power(whole->field, whole->root, p.shape.batch);
  if (stepped)
    *call_set(&p.call, SCALAR_SHIFT) = extended_power(whole->field, call_scalar(call, SCALAR_SHIFT), p.shape.batch);
  return p;
}

// A pass over interleaved data copies one run for each row, and short runs slow the link. So where only one pass is
// interleaved, it gets as few rows as leave the other's columns a small part of `room`.
static unsigned first_log_length(const plan_shape *shape, uint64_t room) {
  bool from_reversed = shape->matrices[ROLE_INPUT].reversed;
  bool to_reversed = shape->matrices[ROLE_OUTPUT].reversed;
  unsigned log_length = floor_log2(shape->length);
  if (!from_reversed && !to_reversed) return log_length / 2;
  unsigned fitting = floor_log2(room / ROOM_FOR_COLUMNS / shape->field->element_bytes);
  unsigned shorter = (unsigned)smaller(fitting < log_length ? log_length - fitting : 1, log_length / 2);
  return to_reversed ? shorter : log_length - shorter;
}

// Between the passes the data lies as the output will, so that the second works in place.
static void describe_passes(const plan_shape *shape, const plan_call *call, uint64_t room, pass *first, pass *second) {
  bool inverse = shape->operation == ZKPOLY_OP_INTT;
  bool from_reversed = shape->matrices[ROLE_INPUT].reversed;
  bool to_reversed = shape->matrices[ROLE_OUTPUT].reversed;
  unsigned first_bits = first_log_length(shape, room);
  *first = make_pass(shape, call, first_bits, !inverse);
  first->shape.matrices[ROLE_INPUT] = dense_matrix(&first->shape, !from_reversed, from_reversed);
  first->shape.matrices[ROLE_OUTPUT] = dense_matrix(&first->shape, to_reversed, to_reversed);
  first->shape.twisted_columns = first->shape.batch;
  first->shape.twist = inverse ? element_invert(shape->field, shape->root) : shape->root;

  *second = make_pass(shape, call, floor_log2(shape->length) - first_bits, inverse);
  second->shape.matrices[ROLE_INPUT] = dense_matrix(&second->shape, !to_reversed, from_reversed);
  second->shape.matrices[ROLE_OUTPUT] = dense_matrix(&second->shape, !to_reversed, to_reversed);
  second->call.buffers[ROLE_INPUT] = call->buffers[ROLE_OUTPUT];
  second->call.in_place = true;
}

static void *column_address(const plan_shape *shape, const plan_call *call, buffer_role role, uint64_t column) {
  return (uint8_t *)call->buffers[role].data +
         matrix_offset(&shape->matrices[role], 0, column) * shape->field->element_bytes;
}

static zkpoly_status run_columns(const plan_shape *shape, const plan_call *call, pass *first, pass *second, void *spare,
                                 zkpoly_error *error) {
  for (uint64_t column = 0; column < shape->batch; column++) {
    void *output = column_address(shape, call, ROLE_OUTPUT, column);
    first->call.buffers[ROLE_INPUT].data = column_address(shape, call, ROLE_INPUT, column);
    first->call.buffers[ROLE_OUTPUT].data = second->call.buffers[ROLE_INPUT].data = spare ? spare : output;
    second->call.buffers[ROLE_OUTPUT].data = output;
    TRY(tiling_run(&first->tiles, &first->call, error));
    TRY(tiling_run(&second->tiles, &second->call, error));
  }
  return ZKPOLY_OK;
}

zkpoly_status run_split_transform(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                                  uint64_t limit, uint64_t *needed, zkpoly_error *error) {
  pass first;
  pass second;
  describe_passes(shape, call, smaller(limit, 4 * context->tune.most_tile_bytes), &first, &second);
  // A first pass that transposes cannot work in place.
  bool needs_spare = call->in_place && shape->matrices[ROLE_INPUT].reversed == shape->matrices[ROLE_OUTPUT].reversed;
  if (needs_spare) first.call.buffers[ROLE_OUTPUT].space = second.call.buffers[ROLE_INPUT].space = ZKPOLY_SPACE_HOST;
  uint64_t column_bytes = shape->length * shape->field->element_bytes;
  void *spare = NULL;

  zkpoly_status status = tiling_choose(context, &first.shape, &first.call, limit, &first.tiles, error);
  if (status == ZKPOLY_OK) status = tiling_choose(context, &second.shape, &second.call, limit, &second.tiles, error);
  *needed = larger(first.tiles.bytes, second.tiles.bytes);
  if (status == ZKPOLY_OK && *needed <= limit) {
    if (needs_spare) status = host_allocate(column_bytes, &spare, error);
    if (status == ZKPOLY_OK) status = run_columns(shape, call, &first, &second, spare, error);
  }
  if (spare) host_wipe(context->pool, spare, column_bytes);
  free(spare);
  tiling_destroy(&first.tiles);
  tiling_destroy(&second.tiles);
  return status;
}
