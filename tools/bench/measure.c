#include "tools/bench/measure.h"

#include <sodium.h>
#include <stdlib.h>

#include "support/bits.h"
#include "support/failure.h"
#include "tools/bench/random_data.h"
#include "tools/common/progress.h"
#include "tools/common/text.h"

enum {
  // Touching this much other memory pushes a buffer out of a GPU's L2 cache.
  EVICTION_BYTES = 256 << 20,
  BUFFER_ALIGNMENT = 512,
};

typedef struct scalar_storage {
  uint32_t words[ZKPOLY_MAX_DEGREE * ZKPOLY_MAX_ELEMENT_BYTES / 4];
} scalar_storage;

// One row being measured. Runs take turns among several sets of data, so that each finds its own out of the cache.
typedef struct trial {
  stopwatch *watch;
  const shape *row;
  named_field field;
  zkpoly_plan *plan;
  zkpoly_plan_info sizes;
  bool in_place;
  uint64_t set_bytes, set_count;
  zkpoly_buffer sets, evictor;
  zkpoly_execute_args shared; // all but the data
  scalar_storage point, challenge;
} trial;

// Provers hold Goldilocks plain and the others in Montgomery form, and open small fields at points of about 128 bits.
static zkpoly_status open_usual_field(trial *t, zkpoly_error *error) {
  const zkpoly_api *api = t->watch->host->api;
  zkpoly_status status = open_field(api, t->row->field, ZKPOLY_FORM_PLAIN, 1, &t->field, error);
  api->field_destroy(t->field.handle);
  t->field.handle = NULL;
  TRY(status);
  const zkpoly_field_info *base = &t->field.info;
  uint32_t form = base->bits == 64 ? ZKPOLY_FORM_PLAIN : ZKPOLY_FORM_MONTGOMERY;
  uint64_t degree = t->row->kind->extension && base->name[0] ? divide_up(16, base->element_bytes) : 1;
  return open_field(api, t->row->field, form, degree, &t->field, error);
}

static zkpoly_status create_plan(trial *t, zkpoly_error *error) {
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
  if (desc.operation == ZKPOLY_OP_EVALUATE || desc.operation == ZKPOLY_OP_QUOTIENT) {
    // These have one order, so an r in either place is the input's.
    desc.input.order |= output_order(row->orders);
  } else if (row->kind->plain_copy) {
    desc.output = desc.input;
  } else {
    desc.output = (zkpoly_view){.layout = row->layout ^ row->kind->transposes, .order = output_order(row->orders)};
  }
  const session *host = t->watch->host;
  TRY(host->api->plan_create(host->context, &desc, &t->plan, error));
  t->sizes.size = sizeof t->sizes;
  return host->api->plan_info(t->plan, &t->sizes, error);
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

static zkpoly_status allocate(trial *t, zkpoly_error *error) {
  stopwatch *watch = t->watch;
  t->in_place = t->row->kind->in_place && !watch->options.out_of_place;
  zkpoly_execute_args unplaced;
  t->set_bytes = place_data(t, (zkpoly_buffer){0}, &unplaced);
  t->set_count = smaller(watch->options.runs, divide_up(EVICTION_BYTES, larger(t->set_bytes, 1)));

  uint64_t bytes = place_buffers(t, (zkpoly_buffer){0});
  if (bytes > watch->arena.bytes) {
    const session *host = watch->host;
    host->api->memory_free(host->context, &watch->arena);
    TRY(host->api->memory_allocate(host->context, watch->options.space, bytes, &watch->arena, error));
  }
  place_buffers(t, watch->arena);
  return ZKPOLY_OK;
}

static zkpoly_scalar random_scalar(const zkpoly_field_info *field, scalar_storage *storage) {
  random_elements(field, storage->words, field->degree);
  return (zkpoly_scalar){storage->words, (uint64_t)field->degree * field->element_bytes};
}

static void choose_scalars(trial *t) {
  const zkpoly_field_info *field = &t->field.info;
  zkpoly_scalar generator = {field->generator, field->element_bytes};
  if (t->row->kind->shifted) t->shared.shift = generator;
  if (t->row->kind->scaled) t->shared.factor = generator;
  if (t->row->kind->operation == ZKPOLY_OP_QUOTIENT) {
    t->shared.point = random_scalar(field, &t->point);
    t->shared.challenge = random_scalar(field, &t->challenge);
  }
}

static zkpoly_execute_args args_of_run(const trial *t, uint64_t run) {
  zkpoly_execute_args args = t->shared;
  place_data(t, buffer_part(t->sets, run % t->set_count * t->set_bytes, t->set_bytes), &args);
  return args;
}

static zkpoly_status fill_inputs(const trial *t, const zkpoly_execute_args *args, zkpoly_error *error) {
  const zkpoly_buffer inputs[] = {args->input, args->second, args->third, args->points, args->openings};
  for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
    TRY(random_fill(t->watch->host, args->stream, &t->field.info, inputs[i], error));
  }
  return ZKPOLY_OK;
}

static zkpoly_status run_once(const trial *t, const zkpoly_execute_args *args, zkpoly_error *error) {
  const session *host = t->watch->host;
  if (!t->row->kind->plain_copy) return host->api->execute(t->plan, args, error);
  return host->api->memory_copy(host->context, &args->output, &args->input, args->stream, error);
}

// Fills the first set, copies it to the others, runs once, and leaves none of the data in the cache.
static zkpoly_status warm_up(const trial *t, zkpoly_error *error) {
  const session *host = t->watch->host;
  zkpoly_execute_args args = args_of_run(t, 0);
  TRY(fill_inputs(t, &args, error));
  TRY(run_once(t, &args, error));
  zkpoly_buffer first = buffer_part(t->sets, 0, t->set_bytes);
  for (uint64_t set = 1; set < t->set_count; set++) {
    zkpoly_buffer next = buffer_part(t->sets, set * t->set_bytes, t->set_bytes);
    TRY(host->api->memory_copy(host->context, &next, &first, args.stream, error));
  }
  if (!t->evictor.data) return ZKPOLY_OK;
  zkpoly_buffer from = buffer_part(t->evictor, 0, EVICTION_BYTES / 2);
  zkpoly_buffer to = buffer_part(t->evictor, from.bytes, from.bytes);
  return host->api->memory_copy(host->context, &to, &from, args.stream, error);
}

static int compare_times(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static zkpoly_status time_runs(const trial *t, double *median, zkpoly_error *error) {
  const stopwatch *watch = t->watch;
  const zkpoly_api *api = watch->host->api;
  uint64_t runs = watch->options.runs;
  double times[MEASURE_MAX_RUNS];
  // Each run starts on an idle stream, so no earlier work hides the cost of launching it.
  TRY(api->stream_synchronize(watch->host->context, watch->stream, error));
  for (uint64_t run = 0; run < runs; run++) {
    zkpoly_execute_args args = args_of_run(t, run);
    TRY(api->event_record(watch->start, watch->stream, error));
    TRY(run_once(t, &args, error));
    TRY(api->event_record(watch->stop, watch->stream, error));
    TRY(api->event_elapsed(watch->start, watch->stop, &times[run], error));
  }
  qsort(times, runs, sizeof *times, compare_times);
  *median = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
  return ZKPOLY_OK;
}

// Comes after the timed runs and takes new data, so it fails on anything that they left in the output or workspace.
static zkpoly_status verify_run(const trial *t, zkpoly_error *error) {
  const zkpoly_api *api = t->watch->host->api;
  zkpoly_execute_args args = args_of_run(t, 0);
  TRY(fill_inputs(t, &args, error));
  zkpoly_digest *digest = NULL;
  TRY(api->verify_input(t->plan, &args, &digest, error));
  zkpoly_status status = run_once(t, &args, error);
  if (status == ZKPOLY_OK) status = api->verify_output(digest, &args, error);
  api->digest_destroy(digest);
  return status;
}

static zkpoly_status run_trial(trial *t, measurement *result, zkpoly_error *error) {
  TRY(open_usual_field(t, error));
  TRY(create_plan(t, error));
  TRY(allocate(t, error));
  choose_scalars(t);
  progress_step("timing");
  TRY(warm_up(t, error));
  TRY(time_runs(t, &result->milliseconds, error));
  result->bytes = t->row->kind->inputs * t->sizes.input_bytes + t->sizes.output_bytes;
  progress_step("verifying");
  return t->watch->options.verify ? verify_run(t, error) : ZKPOLY_OK;
}

zkpoly_status measure(stopwatch *watch, const shape *row, measurement *result, zkpoly_error *error) {
  trial t = {.watch = watch, .row = row, .shared = {.size = sizeof t.shared, .stream = watch->stream}};
  zkpoly_status status = run_trial(&t, result, error);
  watch->host->api->plan_destroy(t.plan);
  watch->host->api->field_destroy(t.field.handle);
  return status;
}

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
