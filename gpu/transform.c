// Describes a transform job to the planner, and runs the schedule that comes back.
#include "gpu/transform.h"

#include <stdlib.h>

#include "gpu/small_schedule.h"
#include "gpu/tensor_schedule.h"
#include "gpu/transform_schedule.h"
#include "gpu/transform_tables.h"
#include "support/bits.h"
#include "support/failure.h"

// Data that must leave its buffer goes in batches of columns of about this size, at which launches no longer matter.
#define SCRATCH_BYTES (UINT64_C(512) << 20)

// The workspace holds a coset's powers, then the counters of fused passes, then any scratch copy of the data.
typedef struct way {
  small_schedule small;
  tensor_schedule *tensor;
  schedule *schedule; // unless there is one of the others
  uint64_t columns;   // at a time
  uint64_t scratch_offset;
} way;

typedef struct transform {
  gpu_step step;
  const field *field;
  gpu_kernel kernel, powers_kernel;
  bool inverse;
  uint64_t columns, input_column_pitch, output_column_pitch;
  powers_shape coset;
  uint64_t counters_offset;
  way direct, through_scratch; // the second only where working in place needs it
} transform;

static uint64_t groups_of(const transform_launch *launch, uint64_t columns) {
  return divide_up(columns, only_bit(launch->arguments.column_shift)) << launch->row_group_bits;
}

// Clearing a counter costs about as much as a launch, so a short lone pass deals its tiles out in turn instead.
static uint64_t counter_bytes(const transform_launch *launch, uint64_t columns) {
  const uint64_t groups = groups_of(launch, columns);
  if (launch->pass_count == 2) return (1 + groups) * sizeof(uint32_t);
  return groups << launch->arguments.group_bits > 8 * launch->resident_blocks ? sizeof(uint32_t) : 0;
}

// A forward transform's coset is a power for each index before the first round; an inverse's for each frequency after
// the last.
static void add_coset_factors(const transform *t, const void *powers, transform_twist *twist) {
  const uint32_t mask = (uint32_t)bit_range(0, t->coset.bits);
  const transform_factor factor = {.frequency_mask = t->inverse ? mask : 0, .digit_mask = t->inverse ? 0 : mask};
  add_powers_to_twist(t->field, &t->coset, powers, factor, twist);
}

static void add_coset(const transform *t, const transform_launch *launch, const void *powers,
                      transform_arguments *arguments) {
  transform_pass *pass = &arguments->passes[t->inverse ? launch->pass_count - 1 : 0];
  if (t->inverse ? !pass->is_last : !pass->is_first) return;
  add_coset_factors(t, powers, t->inverse ? &pass->closing_twist : &pass->opening_twist);
}

typedef struct batch {
  char *input, *middle, *output, *workspace;
  uint64_t columns;
  bool has_coset;
} batch;

static zkpoly_status run_launch(gpu_device *device, const transform *t, const transform_launch *launch, const batch *b,
                                void *stream, zkpoly_error *error) {
  transform_arguments arguments = launch->arguments;
  for (unsigned which = 0; which < launch->pass_count; which++) {
    transform_pass *pass = &arguments.passes[which];
    pass->source.base = pass->is_first ? b->input : b->middle;
    pass->target.base = pass->is_last ? b->output : b->middle;
  }
  if (b->has_coset) add_coset(t, launch, b->workspace, &arguments);
  arguments.last_column = (uint32_t)(b->columns - 1);
  arguments.groups = (uint32_t)groups_of(launch, b->columns);
  arguments.column_groups = arguments.groups >> launch->row_group_bits;
  arguments.tiles = (arguments.groups * launch->pass_count) << arguments.group_bits;
  arguments.lag = launch->pass_count == 2 ? (uint32_t)smaller(arguments.lag, arguments.groups) : 0;
  if (launch->is_dense) arguments.dense_groups = (uint32_t)(b->columns >> arguments.column_shift);
  if (counter_bytes(launch, b->columns)) {
    arguments.counters = (uint32_t *)(b->workspace + t->counters_offset);
    TRY(gpu_clear(device, arguments.counters, counter_bytes(launch, b->columns), stream, error));
  }
  return gpu_launch(device, t->kernel, smaller(arguments.tiles, launch->resident_blocks), launch->threads,
                    launch->shared_bytes, &arguments, stream, error);
}

static zkpoly_status run_batch(gpu_device *device, const transform *t, const way *w, const batch *b, void *stream,
                               zkpoly_error *error) {
  if (!w->schedule) {
    tensor_batch given = {.input = b->input, .middle = b->middle, .output = b->output, .columns = b->columns};
    if (b->has_coset) add_coset_factors(t, b->workspace, &given.coset);
    return w->tensor ? tensor_schedule_run(device, w->tensor, &given, stream, error)
                     : small_schedule_run(device, &w->small, &given, stream, error);
  }
  for (unsigned i = 0; i < w->schedule->launch_count; i++) {
    TRY(run_launch(device, t, &w->schedule->launches[i], b, stream, error));
  }
  return ZKPOLY_OK;
}

static zkpoly_status run(gpu_device *device, const gpu_step *self, const job_data *data, void *stream,
                         zkpoly_error *error) {
  const transform *t = (const transform *)self;
  const element one = {{1}};
  batch b = {.workspace = data->workspace};
  b.has_coset = t->coset.bits && data->ratio && !element_equal(data->ratio->part[0], one);
  if (b.has_coset) {
    powers_shape shape = t->coset;
    shape.base = t->inverse ? element_invert(t->field, data->ratio->part[0]) : data->ratio->part[0];
    shape.scale = one;
    TRY(enqueue_powers(device, t->powers_kernel, t->field, &shape, b.workspace, stream, error));
  }
  const bool uses_scratch = data->a == data->out && t->through_scratch.columns;
  const way *w = uses_scratch ? &t->through_scratch : &t->direct;
  for (uint64_t first = 0; first < t->columns; first += w->columns) {
    b.input = (char *)data->a + first * t->input_column_pitch;
    b.output = (char *)data->out + first * t->output_column_pitch;
    b.middle = uses_scratch ? b.workspace + w->scratch_offset : b.output;
    b.columns = smaller(w->columns, t->columns - first);
    TRY(run_batch(device, t, w, &b, stream, error));
  }
  return ZKPOLY_OK;
}

static void discard(gpu_device *device, gpu_step *self) {
  transform *t = (transform *)self;
  schedule_destroy(device, t->direct.schedule);
  schedule_destroy(device, t->through_scratch.schedule);
  tensor_schedule_destroy(device, t->direct.tensor);
  tensor_schedule_destroy(device, t->through_scratch.tensor);
  small_schedule_release(device, &t->direct.small);
  small_schedule_release(device, &t->through_scratch.small);
  free(t);
}

static placement place_of(const job *work, const job_view *view, uint64_t rows, unsigned index_bits) {
  const unsigned bytes = work->field->element_bytes;
  return (placement){rows, view->row_stride * bytes, view->column_stride * bytes, index_bits, view->reversed};
}

static route_request describe_job(const job *work) {
  const bool transforms = work->kind != JOB_REORDER;
  const uint64_t input_rows = work->kind == JOB_FORWARD ? work->input_rows : work->rows;
  const unsigned log_rows = ceil_log2(work->rows), round_bits = TRANSFORM_REGISTER_BITS(work->field->element_bytes);
  const unsigned input_bits = (unsigned)larger(ceil_log2(input_rows), smaller(log_rows, round_bits));
  route_request request = {
      .field = work->field,
      .log_rows = log_rows,
      .stages = transforms ? input_bits : 0,
      .columns = smaller(work->columns, UINT64_C(1) << 31), // what a coordinate holds
      .input = place_of(work, &work->a, input_rows, input_bits),
      .output = place_of(work, &work->out, work->rows, log_rows),
  };
  request.output.reversed ^= transforms; // the butterflies reverse the index
  request.middle = request.output;
  return request;
}

// A dense copy of as many columns as fit, in the output's orientation.
static void move_middle_to_scratch(route_request *request) {
  placement *middle = &request->middle;
  const uint64_t bytes = request->field->element_bytes;
  const bool interleaved = middle->column_pitch < middle->row_pitch;
  const uint64_t fitting = only_bit(floor_log2(SCRATCH_BYTES / (middle->rows * bytes)));
  request->columns = smaller(request->columns, larger(fitting, interleaved ? divide_up(LINE_BYTES / 2, bytes) : 1));
  middle->row_pitch = interleaved ? request->columns * bytes : bytes;
  middle->column_pitch = interleaved ? bytes : middle->rows * bytes;
  request->must_leave = !request->stages;
}

static zkpoly_status plan_way(gpu_device *device, const transform *t, const route_request *request, element root,
                              way *planned, zkpoly_error *error) {
  TRY(small_schedule_plan(device, request, root, t->inverse, &planned->small, error));
  const bool is_small = planned->small.pass_count;
  if (!is_small) TRY(tensor_schedule_create(device, request, root, t->inverse, &planned->tensor, error));
  if (!is_small && !planned->tensor) TRY(schedule_create(device, request, root, t->inverse, &planned->schedule, error));
  uint64_t counters = 0;
  for (unsigned i = 0; planned->schedule && i < planned->schedule->launch_count; i++) {
    counters = larger(counters, counter_bytes(&planned->schedule->launches[i], request->columns));
  }
  planned->columns = request->columns;
  planned->scratch_offset = round_up(t->counters_offset + counters, 2 * LINE_BYTES);
  return ZKPOLY_OK;
}

static bool is_one_pass(const way *w) {
  if (w->schedule) return w->schedule->launches->arguments.passes->is_last;
  return (w->tensor ? tensor_schedule_passes(w->tensor) : w->small.pass_count) == 1;
}

static zkpoly_status plan(gpu_device *device, const job *work, transform *t, zkpoly_error *error) {
  const field *f = work->field;
  route_request request = describe_job(work);
  const element root = t->inverse ? element_invert(f, work->root) : work->root;
  t->input_column_pitch = request.input.column_pitch;
  t->output_column_pitch = request.output.column_pitch;
  t->coset = (powers_shape){.bits = request.stages, .low_bits = request.stages > 10 ? request.stages / 2 : 0};
  t->counters_offset = request.stages ? powers_bytes(f, &t->coset) : 0;
  TRY(gpu_kernel_load(device, f->width, KERNEL_transform, &t->kernel, error));
  TRY(gpu_kernel_load(device, f->width, KERNEL_power_table, &t->powers_kernel, error));
  TRY(plan_way(device, t, &request, root, &t->direct, error));
  t->step.base.workspace_bytes = t->step.base.in_place_workspace_bytes = t->direct.scratch_offset;

  // A tile can go back where it came from unless the index is being reversed, or the tile holds whole columns.
  const bool could_be_in_place =
      request.input.rows == work->rows && request.input.row_pitch == request.output.row_pitch;
  const bool whole_columns = request.stages && is_one_pass(&t->direct);
  if (!could_be_in_place || whole_columns || request.input.reversed == request.output.reversed || work->rows <= 2) {
    return ZKPOLY_OK;
  }
  move_middle_to_scratch(&request);
  if (t->direct.tensor) request.middle.reversed = false; // so that neighbours in memory share their twiddles
  TRY(plan_way(device, t, &request, root, &t->through_scratch, error));
  t->step.base.in_place_workspace_bytes = larger(
      t->direct.scratch_offset, t->through_scratch.scratch_offset + request.columns * work->rows * f->element_bytes);
  return ZKPOLY_OK;
}

zkpoly_status gpu_transform_prepare(gpu_device *device, const job *work, gpu_step **prepared, zkpoly_error *error) {
  transform *t = malloc(sizeof *t);
  if (!t) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a transform's plan");
  *t = (transform){.step = {.run = run, .discard = discard},
                   .field = work->field,
                   .inverse = work->kind == JOB_INVERSE,
                   .columns = work->columns};
  zkpoly_status status = plan(device, work, t, error);
  if (status == ZKPOLY_OK) {
    *prepared = &t->step;
  } else {
    discard(device, &t->step);
  }
  return status;
}
