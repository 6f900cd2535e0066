#include <stdlib.h>
#include <string.h>

#include "plugin/descriptor.h"
#include "plugin/split.h"
#include "plugin/tiling.h"
#include "support/bits.h"

typedef struct pair_split {
  const zkpoly_context *context;
  const plan_shape *shape;
  const plan_call *call;
  uint64_t limit, needed, result_bytes;
  zkpoly_pair *chosen; // the pairs of the polynomials at hand
  uint8_t *chosen_results, *results;
} pair_split;

static bool is_among(zkpoly_pair pair, uint64_t first, uint64_t count) {
  return pair.polynomial >= first && pair.polynomial - first < count;
}

// Sets `bytes` to what these polynomials need, and evaluates them if that fits and all before them did.
static zkpoly_status try_polynomials(pair_split *split, uint64_t first, uint64_t count, uint64_t *bytes,
                                     zkpoly_error *error) {
  const plan_shape *whole = split->shape;
  plan_shape shape = *whole;
  shape.pairs = split->chosen;
  shape.pair_count = 0;
  for (const zkpoly_pair *pair = whole->pairs; pair < whole->pairs + whole->pair_count; pair++) {
    if (!is_among(*pair, first, count)) continue;
    split->chosen[shape.pair_count++] = (zkpoly_pair){(uint32_t)(pair->polynomial - first), pair->point};
  }
  *bytes = 0;
  if (!shape.pair_count) return ZKPOLY_OK;
  shape.batch = shape.matrices[ROLE_INPUT].columns = count;
  shape.matrices[ROLE_OUTPUT].rows = shape.matrices[ROLE_OUTPUT].stride = shape.pair_count;

  plan_call call = *split->call;
  zkpoly_buffer *input = &call.buffers[ROLE_INPUT];
  uint64_t skipped = matrix_offset(&whole->matrices[ROLE_INPUT], 0, first) * whole->field->element_bytes;
  if (input->data) input->data = (uint8_t *)input->data + skipped;
  call.buffers[ROLE_OUTPUT] =
      (zkpoly_buffer){.data = split->chosen_results, .bytes = shape.pair_count * split->result_bytes};

  tiling tiles;
  zkpoly_status status = tiling_choose(split->context, &shape, &call, split->limit, &tiles, error);
  *bytes = tiles.bytes;
  bool runs = status == ZKPOLY_OK && larger(tiles.bytes, split->needed) <= split->limit;
  if (runs) status = tiling_run(&tiles, &call, error);
  tiling_destroy(&tiles);
  const uint8_t *result = split->chosen_results;
  for (uint64_t i = 0; runs && i < whole->pair_count; i++) {
    if (!is_among(whole->pairs[i], first, count)) continue;
    memcpy(split->results + i * split->result_bytes, result, split->result_bytes);
    result += split->result_bytes;
  }
  return status;
}

static zkpoly_status run_polynomials(pair_split *split, zkpoly_error *error) {
  uint64_t batch = split->shape->batch;
  uint64_t width = batch;
  for (uint64_t first = 0; first < batch;) {
    uint64_t bytes = 0;
    TRY(try_polynomials(split, first, smaller(width, batch - first), &bytes, error));
    if (bytes > split->limit && width > 1) {
      width = divide_up(width, 2);
    } else {
      split->needed = larger(split->needed, bytes);
      first += width;
    }
  }
  if (split->needed > split->limit) return ZKPOLY_OK;
  const zkpoly_buffer *output = &split->call->buffers[ROLE_OUTPUT];
  if (output->space != ZKPOLY_SPACE_DEVICE) {
    memcpy(output->data, split->results, output->bytes);
    return ZKPOLY_OK;
  }
  transfer upload = {split->results, output->data, output->bytes, 1, output->bytes, false};
  TRY(staging_move(split->context->staging, &upload, 1, NULL, 0, error));
  return staging_flush(split->context->staging, error);
}

zkpoly_status run_split_pairs(const zkpoly_context *context, const plan_shape *shape, const plan_call *call,
                              uint64_t limit, uint64_t *needed, zkpoly_error *error) {
  uint64_t pair_bytes = shape->pair_count * sizeof *shape->pairs;
  uint64_t output_bytes = shape->matrices[ROLE_OUTPUT].bytes;
  void *memory = NULL;
  TRY(allocate_zeroed(pair_bytes + 2 * output_bytes, &memory, error));
  uint8_t *results = (uint8_t *)memory + pair_bytes;
  pair_split split = {.context = context,
                      .shape = shape,
                      .call = call,
                      .limit = limit,
                      .result_bytes = output_bytes / shape->pair_count,
                      .chosen = memory,
                      .chosen_results = results + output_bytes,
                      .results = results};
  zkpoly_status status = run_polynomials(&split, error);
  *needed = split.needed;
  explicit_bzero(results, 2 * output_bytes);
  free(memory);
  return status;
}
