#include "tools/bench/trial.h"

#include <sodium.h>

#include "support/bits.h"
#include "support/failure.h"
#include "tools/bench/random_data.h"
#include "tools/common/text.h"

enum {
  // Touching this much other memory pushes a buffer out of a GPU's L2 cache.
  EVICTION_BYTES = 256 << 20,
  BUFFER_ALIGNMENT = 512,
};

zkpoly_status stopwatch_open(stopwatch *watch, const session *host, measure_options options, zkpoly_error *error) {
  *watch = (stopwatch){.host = host, .options = options};
  if (sodium_init() < 0) return FAIL(error, ZKPOLY_SYSTEM_ERROR, "libsodium cannot start");
  TRY(host->api->stream_create(host->context, &watch->stream, error));
  TRY(host->api->event_create(host->context, &watch->start, error));
  return host->api->event_create(host->context, &watch->stop, error);
}

void stopwatch_close(stopwatch *watch) {
  const zkpoly_api *api = watch->host->api;
  api->memory_free(watch->host->context, &watch->arena);
  api->event_destroy(watch->stop);
  api->event_destroy(watch->start);
  api->stream_destroy(watch->stream);
}

// Provers hold Goldilocks and Mersenne31 plain and the others in Montgomery form, and open small fields at points of
// about 128 bits.
static zkpoly_status open_usual_field(trial *t, zkpoly_error *error) {
  const zkpoly_api *api = t->watch->host->api;
  zkpoly_status status = open_field(api, t->row->field, ZKPOLY_FORM_PLAIN, 1, &t->field, error);
  api->field_destroy(t->field.handle);
  t->field.handle = NULL;
  TRY(status);
  const zkpoly_field_info *base = &t->field.info;
  uint32_t form = base->bits == 64 || t->field.on_circle ? ZKPOLY_FORM_PLAIN : ZKPOLY_FORM_MONTGOMERY;
  uint64_t degree = t->row->kind->extension && base->name[0] ? divide_up(16, base->element_bytes) : 1;
  return open_field(api, t->row->field, form, degree, &t->field, error);
}

static bool is_on_circle(const trial *t) { return t->field.on_circle && t->row->kind->operation <= ZKPOLY_OP_EVALUATE; }

zkpoly_status trial_plan(const trial *t, zkpoly_plan **plan, zkpoly_error *error) {
  const shape *row = t->row;
  zkpoly_plan_desc desc = {
      .size = sizeof desc,
      .operation = row->kind->operation,
      .field = t->field.handle,
      .flags = row->kind->from_values ? ZKPOLY_PLAN_FROM_VALUES : 0,
      .length = (uint64_t)1 << row->log_length,
      .batch = row->batch,
      .input = {.layout = row->layout, .order = input_order(row->orders)},
      .blowup = row->blowup,
      .point_count = row->kind->operation == ZKPOLY_OP_EVALUATE ? row->points : 0,
  };
  if (is_on_circle(t)) desc.flags |= ZKPOLY_PLAN_CIRCLE;
  if (desc.operation == ZKPOLY_OP_EVALUATE || desc.operation == ZKPOLY_OP_QUOTIENT) {
    // These have one order, so an r in either place is the input's.
    desc.input.order |= output_order(row->orders);
  } else if (row->kind->plain_copy) {
    desc.output = desc.input;
  } else {
    desc.output = (zkpoly_view){.layout = row->layout ^ row->kind->transposes, .order = output_order(row->orders)};
  }
  const session *host = t->watch->host;
  return host->api->plan_create(host->context, &desc, plan, error);
}

zkpoly_status trial_open(trial *t, stopwatch *watch, const shape *row, zkpoly_error *error) {
  *t = (trial){.watch = watch,
               .row = row,
               .sizes.size = sizeof t->sizes,
               .shared = {.size = sizeof t->shared, .stream = watch->stream}};
  TRY(open_usual_field(t, error));
  TRY(trial_plan(t, &t->plan, error));
  return watch->host->api->plan_info(t->plan, &t->sizes, error);
}

void trial_close(trial *t) {
  t->watch->host->api->plan_destroy(t->plan);
  t->watch->host->api->field_destroy(t->field.handle);
}

// Cuts the next piece from `whole`. With no memory in `whole`, it only counts.
static zkpoly_buffer take(zkpoly_buffer whole, uint64_t *used, uint64_t bytes) {
  uint64_t offset = *used;
  *used += round_up(bytes, BUFFER_ALIGNMENT);
  return bytes && whole.data ? buffer_part(whole, offset, bytes) : (zkpoly_buffer){0};
}

static uint64_t place_data(const trial *t, zkpoly_buffer set, zkpoly_execute_args *args) {
  uint64_t used = 0;
  args->input = take(set, &used, t->sizes.input_bytes);
  if (t->row->kind->inputs > 1) args->second = take(set, &used, t->sizes.input_bytes);
  if (t->row->kind->inputs > 2) args->third = take(set, &used, t->sizes.input_bytes);
  args->output = t->in_place ? args->input : take(set, &used, t->sizes.output_bytes);
  return used;
}

static uint64_t place_buffers(trial *t, zkpoly_buffer arena) {
  uint64_t used = 0;
  t->sets = take(arena, &used, t->set_count * t->set_bytes);
  t->shared.points = take(arena, &used, t->sizes.points_bytes);
  t->shared.openings = take(arena, &used, t->sizes.openings_bytes);
  if (t->watch->options.space == ZKPOLY_SPACE_DEVICE) {
    uint64_t workspace = t->in_place ? t->sizes.workspace_bytes : t->sizes.out_of_place_workspace_bytes;
    t->shared.workspace = take(arena, &used, workspace);
    if (t->watch->host->info.backend == ZKPOLY_BACKEND_CUDA) t->evictor = take(arena, &used, EVICTION_BYTES);
  }
  return used;
}

static zkpoly_scalar random_scalar(const zkpoly_field_info *field, scalar_storage *storage) {
  random_elements(field, storage->words, field->degree);
  return (zkpoly_scalar){storage->words, (uint64_t)field->degree * field->element_bytes};
}

static void choose_scalars(trial *t) {
  const zkpoly_field_info *field = &t->field.info;
  zkpoly_scalar generator = {field->generator, field->element_bytes};
  // The circle has no shift, and so the library refuses its coset transforms.
  if (t->row->kind->shifted && !(is_on_circle(t) && t->row->kind->from_values)) t->shared.shift = generator;
  if (t->row->kind->scaled) t->shared.factor = generator;
  if (t->row->kind->operation == ZKPOLY_OP_QUOTIENT) {
    t->shared.point = random_scalar(field, &t->point);
    t->shared.challenge = random_scalar(field, &t->challenge);
  }
}

zkpoly_status trial_allocate(trial *t, zkpoly_error *error) {
  stopwatch *watch = t->watch;
  t->in_place = t->row->kind->in_place && !watch->options.out_of_place;
  zkpoly_execute_args unplaced;
  t->set_bytes = place_data(t, (zkpoly_buffer){0}, &unplaced);
  t->set_count = smaller(watch->options.runs, divide_up(EVICTION_BYTES, larger(t->set_bytes, 1)));
  if (watch->options.spare_set) t->set_count = larger(t->set_count, 2);

  uint64_t bytes = place_buffers(t, (zkpoly_buffer){0});
  if (bytes > watch->arena.bytes) {
    const session *host = watch->host;
    host->api->memory_free(host->context, &watch->arena);
    TRY(host->api->memory_allocate(host->context, watch->options.space, bytes, &watch->arena, error));
  }
  place_buffers(t, watch->arena);
  choose_scalars(t);
  return ZKPOLY_OK;
}

zkpoly_execute_args trial_args(const trial *t, uint64_t set) {
  zkpoly_execute_args args = t->shared;
  place_data(t, buffer_part(t->sets, set * t->set_bytes, t->set_bytes), &args);
  return args;
}

zkpoly_status trial_fill(const trial *t, zkpoly_error *error) {
  zkpoly_execute_args args = trial_args(t, 0);
  const zkpoly_buffer inputs[] = {args.input, args.second, args.third, args.points, args.openings};
  for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
    TRY(random_fill(t->watch->host, args.stream, &t->field.info, inputs[i], error));
  }
  return ZKPOLY_OK;
}

zkpoly_status trial_spread(const trial *t, zkpoly_error *error) {
  const session *host = t->watch->host;
  zkpoly_buffer first = buffer_part(t->sets, 0, t->set_bytes);
  for (uint64_t set = 1; set < t->set_count; set++) {
    zkpoly_buffer next = buffer_part(t->sets, set * t->set_bytes, t->set_bytes);
    TRY(host->api->memory_copy(host->context, &next, &first, t->shared.stream, error));
  }
  if (!t->evictor.data) return ZKPOLY_OK;
  zkpoly_buffer from = buffer_part(t->evictor, 0, EVICTION_BYTES / 2);
  zkpoly_buffer to = buffer_part(t->evictor, from.bytes, from.bytes);
  return host->api->memory_copy(host->context, &to, &from, t->shared.stream, error);
}

zkpoly_status trial_run(const trial *t, uint64_t set, zkpoly_error *error) {
  const session *host = t->watch->host;
  zkpoly_execute_args args = trial_args(t, set);
  if (!t->row->kind->plain_copy) return host->api->execute(t->plan, &args, error);
  return host->api->memory_copy(host->context, &args.output, &args.input, args.stream, error);
}
