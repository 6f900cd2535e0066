// The jobs that go position by position. Lanes run along one of the two dimensions, and a piece of such a line is
// loaded, worked on and stored as a strip.
#include <stdlib.h>

#include "cpu/invert.h"
#include "cpu/powers.h"
#include "cpu/runs.h"
#include "cpu/step.h"

// An inversion's strips are longer, since each pays for one exponentiation.
enum { STRIP_VECTORS = 32, MAX_RUNGS = ZKPOLY_MAX_LOG_LENGTH + 1 };

typedef struct pointwise {
  cpu_step base;
  bool along_rows;
  uint64_t lines, length, pieces; // of each line
  size_t vectors;                 // of a whole piece
  uint64_t tasks;
  strip frobenius;
} pointwise;

typedef struct pointwise_run {
  const pointwise *self;
  const job_data *data;
  strip factor, ratio, rungs, table;
  ladder steps;
} pointwise_run;

typedef struct scratch {
  strip x, spare[INVERSION_SPARES], partial;
  power_walk walk;
} scratch;

typedef struct piece {
  uint64_t line, index, count;
  size_t vectors;
} piece;

static pointwise_run take_shared(const pointwise *self, arena *from) {
  const algebra *a = &self->base.algebra;
  unsigned degree = self->base.work.out.degree;
  pointwise_run shared = {.self = self};
  shared.factor = strip_take(a, from, 1, degree);
  shared.ratio = strip_take(a, from, 1, degree);
  shared.rungs = strip_take(a, from, MAX_RUNGS, degree);
  shared.table = strip_take(a, from, self->vectors + 1, degree);
  return shared;
}

static scratch take_scratch(const pointwise *self, arena *from) {
  const algebra *a = &self->base.algebra;
  unsigned degree = self->base.work.out.degree;
  scratch own = {.x = strip_take(a, from, self->vectors, degree)};
  for (unsigned i = 0; i < INVERSION_SPARES; i++) own.spare[i] = strip_take(a, from, self->vectors, degree);
  own.partial = strip_take(a, from, MAX_RUNGS, degree);
  return own;
}

static run run_of(const pointwise *self, const job_view *view, const void *memory, piece part) {
  const algebra *a = &self->base.algebra;
  uint64_t along = self->along_rows ? view->row_stride : view->column_stride;
  uint64_t across = self->along_rows ? view->column_stride : view->row_stride;
  uint64_t first = part.line * across + part.index * self->vectors * a->lanes * along;
  return (run){(char *)memory + first * a->element_bytes, part.count, along * a->element_bytes,
               view->part_stride * a->element_bytes, view->degree};
}

static strip load(const pointwise *self, strip out, const job_view *view, const void *memory, piece part) {
  return run_load(&self->base.algebra, out, run_of(self, view, memory, part));
}

static strip product(const pointwise_run *shared, strip x, strip spare, piece part) {
  const pointwise *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  const job_data *data = shared->data;
  if (work->b.degree) {
    strip b = strip_to_multipliers(a, load(self, spare, &work->b, data->b, part), part.vectors);
    x = strip_multiply(a, x, x, b, part.vectors);
  } else if (work->c.degree || !data->factor) {
    strip_reduce(a, x, part.vectors);
  }
  if (work->c.degree) {
    x = strip_subtract(a, x, strip_reduce(a, load(self, spare, &work->c, data->c, part), part.vectors), part.vectors);
  }
  return data->factor ? strip_scale(a, x, x, shared->factor, part.vectors) : x;
}

// x has degree 0 if it is absent.
static strip powers(const pointwise_run *shared, scratch *own, strip x, piece part) {
  const algebra *a = &shared->self->base.algebra;
  if (shared->self->along_rows) {
    strip all =
        strip_scale(a, x.degree ? own->spare[0] : x, shared->table, walk_to(a, &own->walk, part.index), part.vectors);
    return x.degree ? strip_multiply(a, x, x, all, part.vectors) : all;
  }
  strip power = walk_to(a, &own->walk, part.line);
  if (x.degree) return strip_scale(a, x, x, power, part.vectors);
  for (size_t i = 0; i < part.vectors; i++) x.degree = strip_copy(a, strip_at(a, x, i), power, 1).degree;
  return x;
}

static strip flag_zeros(const algebra *a, strip out, strip x, size_t count) {
  out.degree = 0;
  out = strip_widen(a, out, 1, count);
  for (size_t i = 0; i < count; i++) {
    a->kernels->copy_lanes(strip_at(a, out, i).data, a->data_one.data, strip_zero_lanes(a, strip_at(a, x, i)));
  }
  return out;
}

static strip compute(const pointwise_run *shared, scratch *own, piece part) {
  const pointwise *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  size_t count = part.vectors;
  strip x = load(self, own->x, &work->a, shared->data->a, part);
  switch (work->kind) {
    case JOB_ADD:
    case JOB_SUBTRACT: {
      strip y = strip_reduce(a, load(self, own->spare[0], &work->b, shared->data->b, part), count);
      return (work->kind == JOB_ADD ? strip_add : strip_subtract)(a, strip_reduce(a, x, count), y, count);
    }
    case JOB_PRODUCT:
      return product(shared, x, own->spare[0], part);
    case JOB_POWERS:
      return powers(shared, own, x, part);
    case JOB_IS_ZERO:
      return flag_zeros(a, own->spare[0], strip_reduce(a, x, count), count);
    case JOB_RAISE:
      strip_to_multipliers(a, x, count);
      for (unsigned i = 0; i < work->squarings; i++) strip_multiply(a, x, x, x, count);
      return a->data_is_multiplier ? x : strip_scale(a, x, x, a->data_one, count);
    default:
      strip_invert(a, strip_reduce(a, x, count), count, self->frobenius, own->spare);
      return x;
  }
}

static void run_pieces(const void *argument, uint64_t first, uint64_t end, arena memory) {
  const pointwise_run *shared = argument;
  const pointwise *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  scratch own = take_scratch(self, &memory);
  if (work->kind == JOB_POWERS) own.walk = walk_begin(a, shared->steps, own.partial, shared->factor);
  uint64_t whole = self->vectors * a->lanes;
  for (uint64_t i = first; i < end; i++) {
    piece part = {.line = i / self->pieces, .index = i % self->pieces};
    part.count = smaller(whole, self->length - part.index * whole);
    part.vectors = (part.count + a->lanes - 1) >> a->lane_bits;
    strip result = strip_widen(a, compute(shared, &own, part), work->out.degree, part.vectors);
    run_store(a, run_of(self, &work->out, shared->data->out, part), result);
  }
}

static void prepare_powers(pointwise_run *shared) {
  const pointwise *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  strip ratio = shared->data->ratio ? strip_spread(a, shared->ratio, shared->data->ratio) : a->one;
  shared->steps = ladder_build(a, shared->rungs, ratio, ceil_log2(work->rows), work->out.reversed);
  if (!work->a.degree) strip_multiply(a, shared->factor, shared->factor, a->data_one, 1);
  if (!self->along_rows) return;
  shared->table = power_table(a, shared->table, shared->steps, self->vectors);
  shared->steps = ladder_above(a, shared->steps, a->lane_bits + floor_log2(self->vectors));
}

static void run_pointwise(const cpu_step *base, const job_data *data, arena workspace) {
  const pointwise *self = (const pointwise *)base;
  const algebra *a = &base->algebra;
  pointwise_run shared = take_shared(self, &workspace);
  shared.data = data;
  shared.factor = data->factor ? strip_spread(a, shared.factor, data->factor) : strip_copy(a, shared.factor, a->one, 1);
  if (base->work.kind == JOB_POWERS) prepare_powers(&shared);
  run_ranges(base, data, self->lines * self->pieces, self->tasks, run_pieces, &shared);
}

// Whether in every operand each line starts where the one before would go on.
static bool lines_join(const job *work, bool along_rows) {
  const job_view *views[] = {&work->a, &work->b, &work->c, &work->out};
  for (unsigned i = 0; i < 4; i++) {
    const job_view *view = views[i];
    bool joins = along_rows ? view->column_stride == work->rows * view->row_stride
                            : view->row_stride == work->columns * view->column_stride;
    if (view->degree && !joins) return false;
  }
  return work->kind != JOB_POWERS;
}

static void choose_lines(pointwise *self) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  bool rows = work->columns == 1 || (work->rows > 1 && work->out.row_stride < work->out.column_stride);
  bool joined = lines_join(work, rows);
  // Short lines waste lanes, and inversions.
  uint64_t enough = (uint64_t)a->lanes * (work->kind == JOB_INVERT ? INVERSION_VECTORS : 2);
  if (!joined && (rows ? work->rows : work->columns) < enough) rows = work->rows >= work->columns;
  self->along_rows = rows;
  self->length = rows ? work->rows : work->columns;
  if (joined) self->length = work->rows * work->columns;
  self->lines = work->rows * work->columns / self->length;
  uint64_t vectors = 1ULL << ceil_log2(divide_up(self->length, a->lanes));
  self->vectors = smaller(vectors, work->kind == JOB_INVERT ? INVERSION_VECTORS : STRIP_VECTORS);
  self->pieces = divide_up(self->length, self->vectors * a->lanes);
}

static bool plan_pointwise(cpu_step *base) {
  pointwise *self = (pointwise *)base;
  const job *work = &base->work;
  const algebra *a = &base->algebra;
  choose_lines(self);
  unsigned degree = work->out.degree;
  double products = (work->kind == JOB_INVERT ? 4.0 : 2.0 + work->squarings) * degree * degree;
  self->tasks = tasks_for(base, products * (double)(self->lines * divide_up(self->length, a->lanes)));

  arena own = {0}, shared = {0};
  take_scratch(self, &own);
  take_shared(self, &shared);
  size_workspace(base, self->tasks, own.next, shared.next, shared.next);
  if (work->kind != JOB_INVERT || degree == 1) return true;
  base->tables = aligned_alloc(CACHE_LINE, round_up(degree * degree * a->vector_bytes, CACHE_LINE));
  self->frobenius = (strip){.data = base->tables, .degree = 1};
  if (base->tables) write_frobenius(a, self->frobenius);
  return base->tables;
}

const step_kind pointwise_kind = {sizeof(pointwise), plan_pointwise, run_pointwise};
