// Points go in groups, which bounds the workspace. Each group takes up to three launches: the powers of its points,
// the matrix product, and the sum of the chunks.
#include "gpu/matrix.h"

#include <stdlib.h>

#include "gpu/constants.h"
#include "gpu/matrix_shape.h"
#include "gpu/operand.h"
#include "support/bits.h"
#include "support/failure.h"

_Static_assert(sizeof(kernel_pair) == sizeof(zkpoly_pair), "pairs are uploaded as they are");

enum { WORKSPACE_BYTES_PER_MULTIPROCESSOR = 512 << 10 };

typedef struct matrix_step {
  gpu_step base;
  const field *field;
  matrix_problem problem;
  matrix_shape shape;
  gpu_kernel powers_kernel, matrix_kernel, fold_kernel; // the first and the last are null if not needed
  void *pairs;
  uint64_t pair_count;
  uint64_t group_points, table_bytes;
  unsigned reversed_out_bits;
  matrix_arguments arguments; // for all the points, and with the job's own views
} matrix_step;

static uint64_t element_bytes(const matrix_step *self) {
  return (uint64_t)self->arguments.extension.degree * self->field->element_bytes;
}

static power_series series_of(uint64_t count, uint64_t first_row, uint64_t run) {
  return (power_series){
      .count = (uint32_t)count, .first_row = (uint32_t)first_row, .runs = (uint32_t)divide_up(count, run)};
}

// Replaces the group's points, in `weights`, by the table of their powers.
static zkpoly_status launch_powers(gpu_device *device, const matrix_step *self, matrix_arguments *group, char *table,
                                   void *stream, zkpoly_error *error) {
  uint64_t chunks = self->shape.chunks;
  uint64_t run = divide_up((group->steps + chunks) * group->points, (uint64_t)device->multiprocessors * 512);
  point_powers_arguments powers = {.field = group->field,
                                   .extension = group->extension,
                                   .points = group->weights,
                                   .table = {.row_stride = group->points * element_bytes(self),
                                             .column_stride = element_bytes(self),
                                             .part_stride = self->field->element_bytes,
                                             .parts = group->extension.degree},
                                   .pairs = group->pairs,
                                   .point_count = group->points,
                                   .levels = group->levels,
                                   .run = (uint32_t)run,
                                   .plain = !self->field->montgomery,
                                   .steps = series_of(group->steps, group->levels, run),
                                   .chunks = series_of(chunks, group->levels + group->steps, run)};
  powers.steps.stride = group->lanes;
  powers.chunks.stride = (uint64_t)group->lanes * group->steps;
  if (self->problem.reversed) {
    powers.reversed_bits = floor_log2(group->rows);
    powers.steps.reversed_bits = floor_log2(group->steps);
    powers.chunks.reversed_bits = floor_log2(chunks);
    powers.steps.stride = chunks;
    powers.chunks.stride = 1;
  }
  gpu_operand_bind(self->field, &powers.table, table);
  group->level_powers = table;
  group->chunk_powers = table + powers.chunks.first_row * powers.table.row_stride;
  group->weights = powers.table;
  group->weights.data += powers.steps.first_row * powers.table.row_stride;
  uint64_t threads = group->points * (powers.levels + powers.steps.runs + powers.chunks.runs);
  return gpu_launch(device, self->powers_kernel, divide_up(threads, POINT_POWERS_THREADS), POINT_POWERS_THREADS, 0,
                    &powers, stream, error);
}

static zkpoly_status launch_fold(gpu_device *device, const matrix_step *self, const matrix_arguments *group,
                                 uint64_t first_point, void *out, void *stream, zkpoly_error *error) {
  bool gathers = self->pairs && !self->problem.by_pair;
  fold_arguments fold = {
      .field = group->field,
      .partials = group->out.data,
      .out = self->arguments.out,
      .pairs = gathers ? self->pairs : NULL,
      .results = (gathers ? self->pair_count : group->columns * group->points) * group->extension.degree,
      .chunks = self->shape.chunks,
      .columns = group->columns,
      .points = group->points,
      .first_point = first_point,
      .reversed_bits = self->reversed_out_bits};
  fold.out.data = out;
  uint64_t spare_threads = divide_up((uint64_t)device->multiprocessors * 1024, fold.results);
  fold.log_lanes = ceil_log2(smaller(smaller(divide_up(fold.chunks, 4), spare_threads), FOLD_THREADS));
  return gpu_launch(device, self->fold_kernel, divide_up(fold.results, FOLD_THREADS >> fold.log_lanes), FOLD_THREADS,
                    FOLD_THREADS * self->field->element_bytes, &fold, stream, error);
}

static zkpoly_status run_group(gpu_device *device, const matrix_step *self, const job_data *data, uint64_t first_point,
                               void *stream, zkpoly_error *error) {
  matrix_arguments group = self->arguments;
  group.points = smaller(self->group_points, group.points - first_point);
  group.point_tiles = (uint32_t)divide_up(group.points, group.tile_points);
  group.a.data = (char *)data->a;
  const char *weights = data->b;
  if (self->problem.by_pair) {
    group.pairs = (const kernel_pair *)self->pairs + first_point;
  } else {
    weights += first_point * group.weights.column_stride;
  }
  gpu_operand_bind(self->field, &group.weights, weights);
  if (self->powers_kernel) TRY(launch_powers(device, self, &group, data->workspace, stream, error));

  if (self->fold_kernel) {
    group.out = (operand){.data = (char *)data->workspace + self->table_bytes,
                          .row_stride = element_bytes(self),
                          .column_stride = group.points * element_bytes(self),
                          .part_stride = self->field->element_bytes};
    group.out_chunk_stride = group.columns * group.out.column_stride;
  } else {
    group.out.data = (char *)data->out + first_point * group.out.row_stride;
  }
  TRY(gpu_launch(device, self->matrix_kernel, self->shape.chunks * group.column_tiles * group.point_tiles,
                 MATRIX_THREADS, self->shape.shared_bytes, &group, stream, error));
  return self->fold_kernel ? launch_fold(device, self, &group, first_point, data->out, stream, error) : ZKPOLY_OK;
}

static zkpoly_status run_matrix(gpu_device *device, const gpu_step *base, const job_data *data, void *stream,
                                zkpoly_error *error) {
  const matrix_step *self = (const matrix_step *)base;
  for (uint64_t first = 0; first < self->arguments.points; first += self->group_points) {
    TRY(run_group(device, self, data, first, stream, error));
  }
  return ZKPOLY_OK;
}

static void discard_matrix(gpu_device *device, gpu_step *base) {
  matrix_step *self = (matrix_step *)base;
  table_release(device->tables, self->arguments.extension.table);
  gpu_free_table(device, self->pairs);
  free(self);
}

// A block for each pair shares no loads, and on interleaved data it wastes most of each sector. So it pays only when
// the pairs are a small part of the grid; otherwise the fold picks them from the full grid.
static bool goes_by_pair(const job *work) {
  if (!work->pair_count) return false;
  double cost = work->field->element_bytes < 16 ? 4 : 2;
  if (work->a.column_stride < work->a.row_stride && work->field->element_bytes < 16) cost *= 4;
  return cost * (double)work->pair_count < (double)work->columns * (double)work->points;
}

static void plan_workspace(const gpu_device *device, matrix_step *self, bool folds) {
  const matrix_arguments *arguments = &self->arguments;
  uint64_t chunks = self->shape.chunks;
  uint64_t table = self->problem.evaluates ? (arguments->levels + arguments->steps + chunks) * element_bytes(self) : 0;
  uint64_t partials = folds ? chunks * arguments->columns * element_bytes(self) : 0;
  uint64_t budget = (uint64_t)device->multiprocessors * WORKSPACE_BYTES_PER_MULTIPROCESSOR;
  uint64_t most_tiles = smaller(budget / larger((table + partials) * arguments->tile_points, 1),
                                INT32_MAX / larger(chunks * arguments->column_tiles, 1));
  uint64_t group_tiles = even_share(divide_up(arguments->points, larger(arguments->tile_points, 1)), most_tiles);
  self->group_points = smaller(group_tiles * arguments->tile_points, arguments->points);
  self->table_bytes = round_up(table * self->group_points, 16);
  self->base.base.workspace_bytes = self->table_bytes + partials * self->group_points;
  self->base.base.in_place_workspace_bytes = self->base.base.workspace_bytes;
}

static zkpoly_status plan_matrix(gpu_device *device, const job *work, matrix_step *self, zkpoly_error *error) {
  const field *f = work->field;
  bool evaluates = work->kind == JOB_EVALUATE;
  bool by_pair = goes_by_pair(work);
  self->problem = (matrix_problem){.words = field_words(f),
                                   .multiprocessors = device->multiprocessors,
                                   .evaluates = evaluates,
                                   .by_pair = by_pair,
                                   .reversed = evaluates && work->a.reversed};
  matrix_arguments *arguments = &self->arguments;
  *arguments = (matrix_arguments){.field = gpu_field_constants(f),
                                  .a = gpu_operand(f, work->a),
                                  .weights = gpu_operand(f, work->b),
                                  .out = gpu_operand(f, work->out),
                                  .rows = work->rows,
                                  .columns = by_pair ? 1 : work->columns,
                                  .points = by_pair ? work->pair_count : work->points,
                                  .restores_radix = !evaluates && !f->montgomery};
  for (unsigned i = 0; i < 2 && f->width == WIDTH_31; i++) {
    arguments->negated_multiples[i] = arguments->field.negated_modulus[0] << (31 - f->bits + i);
  }
  // A dot product treats the parts of a weight alike, so it needs the degree but no table.
  gpu_algebra algebra = ALGEBRA_SINGLE;
  arguments->extension.degree = work->out.degree;
  if (evaluates) TRY(gpu_extension_acquire(device, f, work->out.degree, &arguments->extension, &algebra, error));
  self->shape = matrix_shape_choose(&self->problem, arguments);

  if (work->out.reversed) self->reversed_out_bits = floor_log2(work->pair_count ? work->pair_count : work->points);
  bool folds = self->shape.chunks > 1 || (work->pair_count && !by_pair) || work->out.reversed;
  plan_workspace(device, self, folds);
  self->pair_count = work->pair_count;
  if (work->pair_count) {
    TRY(gpu_upload_table(device, work->pairs, work->pair_count * sizeof *work->pairs, &self->pairs, error));
  }
  gpu_kernel_name powers = (gpu_kernel_name)(KERNEL_point_powers_single + algebra);
  if (evaluates) TRY(gpu_kernel_load(device, f->width, powers, &self->powers_kernel, error));
  if (folds) TRY(gpu_kernel_load(device, f->width, KERNEL_fold, &self->fold_kernel, error));
  gpu_kernel_name product = (gpu_kernel_name)(KERNEL_matrix_narrow + self->shape.tile);
  return gpu_kernel_load(device, f->width, product, &self->matrix_kernel, error);
}

zkpoly_status gpu_matrix_prepare(gpu_device *device, const job *work, gpu_step **prepared, zkpoly_error *error) {
  matrix_step *self = malloc(sizeof *self);
  if (!self) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a plan");
  *self = (matrix_step){.base = {.run = run_matrix, .discard = discard_matrix}, .field = work->field};
  zkpoly_status status = plan_matrix(device, work, self, error);
  if (status == ZKPOLY_OK) {
    *prepared = &self->base;
  } else {
    discard_matrix(device, &self->base);
  }
  return status;
}
