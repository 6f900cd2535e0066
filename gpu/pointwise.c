#include "gpu/pointwise.h"

#include <stdlib.h>

#include "gpu/constants.h"
#include "gpu/kernels/pointwise.h"
#include "gpu/operand.h"
#include "support/bits.h"
#include "support/failure.h"

enum { OPERANDS = 4 };

typedef struct pointwise_step {
  gpu_step base;
  const field *field;
  job_kind kind;
  gpu_kernel kernel;
  uint64_t blocks;
  unsigned threads, shared_bytes;
  unsigned packed_rows, packed_columns; // neighbours that a thread holds as one value; at least one of these is 1
  element correction;                   // undoes the divisions by the radix
  gpu_step *inner;                      // inverts the blocks' products, in the workspace; usually null
  pointwise_arguments arguments;
} pointwise_step;

static operand *operand_at(pointwise_arguments *arguments, unsigned index) {
  operand *const all[OPERANDS] = {&arguments->a, &arguments->b, &arguments->c, &arguments->out};
  return all[index];
}

static void swap(uint64_t *a, uint64_t *b) {
  uint64_t old = *a;
  *a = *b;
  *b = old;
}

static void transpose(pointwise_arguments *arguments) {
  swap(&arguments->rows, &arguments->columns);
  for (unsigned i = 0; i < OPERANDS; i++) {
    swap(&operand_at(arguments, i)->row_stride, &operand_at(arguments, i)->column_stride);
  }
}

static bool columns_are_adjacent(const pointwise_arguments *arguments) {
  return arguments->columns > 1 && (arguments->rows == 1 || arguments->out.column_stride < arguments->out.row_stride);
}

// Where indices do not matter: makes one long column if there are no gaps, and the rows the longer side otherwise.
static void simplify_shape(pointwise_arguments *arguments) {
  if (columns_are_adjacent(arguments)) transpose(arguments);
  bool seamless = true;
  for (unsigned i = 0; i < OPERANDS; i++) {
    const operand *array = operand_at(arguments, i);
    seamless &= array->column_stride == arguments->rows * array->row_stride;
  }
  if (seamless) {
    arguments->rows *= arguments->columns;
    arguments->columns = 1;
  }
  if (arguments->columns > arguments->rows) transpose(arguments);
}

// Lets a thread take 16 bytes of neighbouring base elements as the parts of one value.
static bool pack_neighbours(pointwise_step *self) {
  pointwise_arguments *arguments = &self->arguments;
  unsigned count = PACKED_ELEMENTS(field_words(self->field));
  bool across = arguments->columns_adjacent;
  uint64_t *extent = across ? &arguments->columns : &arguments->rows;
  if (count == 1 || *extent % count) return false;
  *extent /= count;
  *(across ? &self->packed_columns : &self->packed_rows) = count;
  for (unsigned i = 0; i < OPERANDS; i++) {
    operand *array = operand_at(arguments, i);
    uint64_t *stride = across ? &array->column_stride : &array->row_stride;
    array->part_stride = *stride;
    array->parts *= count;
    *stride *= count;
  }
  return true;
}

// A thread spends many products on its first power, so it gets as long a run of rows as keeps the device busy.
static void divide_powers(const gpu_device *device, pointwise_arguments *arguments, unsigned depth) {
  uint64_t rows = arguments->rows;
  uint64_t filling = (uint64_t)device->multiprocessors * 1024 >> floor_log2(arguments->columns);
  uint64_t row_step = larger(filling, arguments->columns_adjacent ? 1 : 32);
  row_step = larger(smaller(row_step, divide_up(rows, depth)), divide_up(rows, 128));
  unsigned log_row_step = smaller(floor_log2(row_step + row_step / 2), floor_log2(rows));
  arguments->row_step = UINT64_C(1) << log_row_step;
  arguments->steps = (uint32_t)divide_up(rows, arguments->row_step);
  arguments->log_steps = floor_log2(arguments->steps);
  arguments->squarings = arguments->reversed ? floor_log2(rows) : log_row_step;
}

static void plan_grid(const gpu_device *device, pointwise_step *self, gpu_algebra algebra) {
  pointwise_arguments *arguments = &self->arguments;
  unsigned words = field_words(self->field);
  unsigned parts = algebra == ALGEBRA_SINGLE ? 1 : PACKED_ELEMENTS(words);
  if (algebra == ALGEBRA_TABLED) parts = KERNEL_MAX_DEGREE;
  self->threads = POINTWISE_THREADS;
  arguments->steps = words < 4 && algebra != ALGEBRA_TABLED ? POINTWISE_DEPTH(parts) : 1;
  if (self->kind == JOB_INVERT) {
    arguments->steps = INVERT_RUN(words, algebra == ALGEBRA_TABLED);
    self->threads = 32 * arguments->steps;
    self->shared_bytes = self->threads * (algebra == ALGEBRA_TABLED ? parts : 1) * self->field->element_bytes;
  }
  if (self->kind == JOB_POWERS) {
    divide_powers(device, arguments, arguments->steps);
  } else {
    arguments->row_step = divide_up(arguments->rows, arguments->steps);
    if (arguments->row_step > 256) arguments->row_step = round_up(arguments->row_step, 32); // whole lines for a warp
  }
  self->blocks = divide_up(arguments->row_step * arguments->columns, self->threads);
}

// The kernel's result times this and the caller's factor, by a Montgomery product, is right.
static element correction_of(const job *work) {
  const field *f = work->field;
  element stored_one = f->montgomery ? f->radix : (element){{1}};
  element correction = f->radix;
  if (work->kind == JOB_IS_ZERO || (work->kind == JOB_POWERS && !work->a.degree)) return stored_one;
  if (f->montgomery) return correction;
  if (work->kind == JOB_INVERT) return f->radix_inverse;
  unsigned squarings = work->kind == JOB_RAISE ? work->squarings : work->kind == JOB_PRODUCT && work->b.degree;
  for (unsigned i = 0; i < squarings; i++) correction = element_multiply(f, correction, correction);
  return correction;
}

static void write_scalar(const pointwise_step *self, uint32_t *to, const extended *x, element scale) {
  const field *f = self->field;
  unsigned copies = self->packed_rows * self->packed_columns;
  for (unsigned k = 0; k < self->arguments.extension.degree * copies; k++) {
    gpu_plain_words(f, to + (size_t)k * field_words(f), element_multiply(f, x->part[copies > 1 ? 0 : k], scale));
  }
}

// Neighbouring rows in one value each have their own power, and the kernel counts rows in whole values.
static void spread_powers(const pointwise_step *self, pointwise_arguments *arguments, element factor, element ratio) {
  const field *f = self->field;
  const unsigned count = self->packed_rows, words = field_words(f);
  element neighbour = arguments->reversed ? element_power(f, ratio, arguments->rows) : ratio;
  element whole = arguments->reversed ? ratio : element_power(f, ratio, count);
  factor = element_multiply(f, factor, self->correction);
  for (unsigned i = 0; i < count; i++, factor = element_multiply(f, factor, neighbour)) {
    const uint64_t part = arguments->reversed ? reverse_bits(i, floor_log2(count)) : i;
    gpu_plain_words(f, POINTWISE_FACTOR(*arguments) + part * words, factor);
    gpu_montgomery_words(f, POINTWISE_RATIO(*arguments, words) + part * words, whole);
  }
}

// The first launch only multiplies, and the second takes the inverses that the inner step made of its products.
static zkpoly_status run_in_two_passes(gpu_device *device, const pointwise_step *self, pointwise_arguments *arguments,
                                       char *workspace, void *stream, zkpoly_error *error) {
  const pointwise_step *inner = (const pointwise_step *)self->inner;
  operand products = inner->arguments.out;
  products.data = workspace + inner->base.base.workspace_bytes;
  arguments->b = products;
  TRY(gpu_launch(device, self->kernel, self->blocks, self->threads, self->shared_bytes, arguments, stream, error));
  job_data data = {.a = products.data, .out = products.data, .workspace = workspace};
  TRY(inner->base.run(device, &inner->base, &data, stream, error));
  arguments->b = (operand){0};
  arguments->c = products;
  return gpu_launch(device, self->kernel, self->blocks, self->threads, self->shared_bytes, arguments, stream, error);
}

static zkpoly_status run_pointwise(gpu_device *device, const gpu_step *base, const job_data *data, void *stream,
                                   zkpoly_error *error) {
  static const extended one = {{{{1}}}};
  const pointwise_step *self = (const pointwise_step *)base;
  const field *f = self->field;
  pointwise_arguments arguments = self->arguments;
  const void *pointers[OPERANDS] = {data->a, data->b, data->c, data->out};
  for (unsigned i = 0; i < OPERANDS; i++) gpu_operand_bind(f, operand_at(&arguments, i), pointers[i]);

  bool takes_factor = self->kind == JOB_PRODUCT || self->kind == JOB_POWERS;
  const extended *factor = takes_factor && data->factor ? data->factor : &one;
  const extended *ratio = data->ratio ? data->ratio : &one;
  arguments.has_factor = factor != &one || !element_equal(self->correction, f->radix);
  if (self->kind == JOB_POWERS && self->packed_rows > 1) {
    spread_powers(self, &arguments, factor->part[0], ratio->part[0]);
  } else {
    write_scalar(self, POINTWISE_FACTOR(arguments), factor, self->correction);
    if (self->kind == JOB_POWERS) write_scalar(self, POINTWISE_RATIO(arguments, field_words(f)), ratio, f->radix);
  }
  if (self->inner) return run_in_two_passes(device, self, &arguments, data->workspace, stream, error);
  return gpu_launch(device, self->kernel, self->blocks, self->threads, self->shared_bytes, &arguments, stream, error);
}

static void discard_pointwise(gpu_device *device, gpu_step *base) {
  pointwise_step *self = (pointwise_step *)base;
  if (self->inner) self->inner->discard(device, self->inner);
  table_release(device->tables, self->arguments.extension.table);
  free(self);
}

// In a wide field one inversion holds a block up for hundreds of products. Past one wave of blocks it pays to multiply
// twice, and to invert the blocks' products as a batch of their own.
static zkpoly_status plan_second_pass(gpu_device *device, pointwise_step *self, zkpoly_error *error) {
  if (self->kind != JOB_INVERT || field_words(self->field) < 4) return ZKPOLY_OK;
  if (self->blocks <= 3 * (uint64_t)device->multiprocessors) return ZKPOLY_OK;
  unsigned degree = self->arguments.extension.degree;
  job_view dense = {.row_stride = degree, .part_stride = 1, .degree = degree};
  job inner = {
      .kind = JOB_INVERT, .field = self->field, .rows = 32 * self->blocks, .columns = 1, .a = dense, .out = dense};
  TRY(gpu_pointwise_prepare(device, &inner, &self->inner, error));
  uint64_t bytes = self->inner->base.workspace_bytes + inner.rows * degree * self->field->element_bytes;
  self->base.base = (step){.workspace_bytes = bytes, .in_place_workspace_bytes = bytes};
  return ZKPOLY_OK;
}

static zkpoly_status plan_pointwise(gpu_device *device, const job *work, pointwise_step *self, zkpoly_error *error) {
  static const pointwise_operation operations[JOB_INVERT + 1] = {
      [JOB_ADD] = POINTWISE_ADD,       [JOB_SUBTRACT] = POINTWISE_SUBTRACT, [JOB_PRODUCT] = POINTWISE_PRODUCT,
      [JOB_POWERS] = POINTWISE_POWERS, [JOB_RAISE] = POINTWISE_RAISE,       [JOB_IS_ZERO] = POINTWISE_IS_ZERO};
  const field *f = work->field;
  pointwise_arguments *arguments = &self->arguments;
  *arguments = (pointwise_arguments){.field = gpu_field_constants(f),
                                     .a = gpu_operand(f, work->a),
                                     .b = gpu_operand(f, work->b),
                                     .c = gpu_operand(f, work->c),
                                     .out = gpu_operand(f, work->out),
                                     .rows = work->rows,
                                     .columns = work->columns,
                                     .operation = operations[work->kind],
                                     .squarings = work->squarings,
                                     .reversed = work->kind == JOB_POWERS && work->out.reversed,
                                     .divides_c = !f->montgomery && work->b.degree};
  gpu_algebra algebra = ALGEBRA_SINGLE;
  TRY(gpu_extension_acquire(device, f, work->out.degree, &arguments->extension, &algebra, error));
  if (algebra == ALGEBRA_TABLED && gpu_extension_as_tower(f, &arguments->extension)) algebra = ALGEBRA_TOWER;
  if (work->kind != JOB_POWERS) simplify_shape(arguments);
  arguments->columns_adjacent = columns_are_adjacent(arguments);
  for (unsigned i = 0; i < OPERANDS && arguments->columns == 1; i++) operand_at(arguments, i)->column_stride = 0;
  if (algebra == ALGEBRA_SINGLE && pack_neighbours(self)) algebra = ALGEBRA_PACKED;
  plan_grid(device, self, algebra);
  TRY(plan_second_pass(device, self, error));
  unsigned first = work->kind == JOB_INVERT ? KERNEL_invert_single : KERNEL_pointwise_single;
  return gpu_kernel_load(device, f, (gpu_kernel_name)(first + algebra), &self->kernel, error);
}

zkpoly_status gpu_pointwise_prepare(gpu_device *device, const job *work, gpu_step **prepared, zkpoly_error *error) {
  pointwise_step *self = malloc(sizeof *self);
  if (!self) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a plan");
  *self = (pointwise_step){.base = {.run = run_pointwise, .discard = discard_pointwise},
                           .field = work->field,
                           .kind = work->kind,
                           .packed_rows = 1,
                           .packed_columns = 1,
                           .correction = correction_of(work)};
  zkpoly_status status = plan_pointwise(device, work, self, error);
  if (status == ZKPOLY_OK) {
    *prepared = &self->base;
  } else {
    discard_pointwise(device, &self->base);
  }
  return status;
}
