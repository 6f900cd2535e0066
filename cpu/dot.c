// Dot products and evaluation. Rows are taken in chunks, and each chunk's sums are reduced once. An evaluation weighs
// every chunk with the same first powers of the point, and scales the chunk's sum by the power of its first row. From
// values, each chunk gets its own weights.
//
// Where columns lie side by side, lanes run across them and a unit of work is a vector of columns. Otherwise lanes run
// along the rows, a unit is one column, and its lanes are added up at the end. For one short polynomial the table
// of powers would cost as much as the sums, so there the lanes share a weight, and get their own powers at the end.
#include <stdlib.h>
#include <string.h>

#include "cpu/lagrange.h"
#include "cpu/lookahead.h"
#include "cpu/powers.h"
#include "cpu/runs.h"
#include "cpu/step.h"

enum {
  MAX_POINTS = 16, // of a block
  MAX_UNITS = 32,
  BLOCK_BYTES = 256 << 10, // for the weights, and again for a tile
  CHUNK_BYTES = 128 << 10,
  VALUE_CHUNK_BITS = 5, // of the vectors of weights, of which there are several sets in the first-level cache
  SHORT_ROWS = 1 << 12,
  LEAST_SHORT_CHUNK_BITS = 5,
  MAX_RUNGS = ZKPOLY_MAX_LOG_LENGTH + 1
};

typedef struct dot {
  cpu_step base;
  bool across, fetch_ahead, from_values, lanes_share_weights;
  lagrange values;
  uint64_t chunk_rows, chunks;
  size_t terms, weight_vectors; // of a whole chunk, for one unit and for one part of a point
  uint64_t units;
  size_t block_units, block_points, tile_units;
  uint64_t unit_blocks, blocks;
  uint64_t ranges, tasks; // each block's chunks are cut into ranges
} dot;

// Some units at some points.
typedef struct block {
  uint64_t first_column, columns, first_point;
  size_t units, points;
  uint64_t out_offset; // in elements
} block;

typedef struct scratch {
  strip data, sums, totals, lanes;
  char *spilled;
  strip weights[MAX_POINTS], rungs[MAX_POINTS], partial[MAX_POINTS];
  ladder steps[MAX_POINTS];
  power_walk walks[MAX_POINTS];
  lagrange_walk value_walks[MAX_POINTS];
} scratch;

typedef struct dot_run {
  const dot *self;
  const job_data *data;
  arena totals; // of each range, if there are several
} dot_run;

// Vector point * block_units + unit.
static strip take_totals(const dot *self, arena *from) {
  return strip_take(&self->base.algebra, from, self->block_points * self->block_units, self->base.work.out.degree);
}

static strip range_totals(const dot *self, arena all, uint64_t index) {
  arena one = {0};
  take_totals(self, &one);
  all.next += index * one.next;
  return take_totals(self, &all);
}

static void take_scratch(const dot *self, arena *from, scratch *own) {
  const algebra *a = &self->base.algebra;
  unsigned degree = self->base.work.out.degree;
  own->data = strip_take(a, from, self->tile_units * (self->terms + 1), 1);
  own->sums = take_totals(self, from);
  own->totals = take_totals(self, from);
  own->lanes = strip_take(a, from, a->lanes, degree);
  own->spilled = arena_take(from, a->lanes * a->lanes * a->element_bytes);
  for (size_t q = 0; q < self->block_points; q++) {
    own->weights[q] = strip_take(a, from, self->weight_vectors + 1, degree);
    own->rungs[q] = strip_take(a, from, MAX_RUNGS, degree);
    own->partial[q] = strip_take(a, from, MAX_RUNGS, degree);
    if (self->from_values) own->value_walks[q] = lagrange_take_walk(&self->values, from);
  }
}

static block block_at(const dot *self, uint64_t index) {
  const job *work = &self->base.work;
  if (work->pairs) {
    zkpoly_pair pair = work->pairs[index];
    return (block){pair.polynomial, 1, pair.point, 1, 1, index * work->out.row_stride};
  }
  uint64_t unit_columns = self->across ? self->base.algebra.lanes : 1, whole = self->block_units * unit_columns;
  block part = {.first_column = index % self->unit_blocks * whole,
                .first_point = index / self->unit_blocks * self->block_points};
  part.columns = smaller(whole, work->columns - part.first_column);
  part.units = divide_up(part.columns, unit_columns);
  part.points = smaller(self->block_points, work->points - part.first_point);
  part.out_offset = part.first_point * work->out.row_stride + part.first_column * work->out.column_stride;
  return part;
}

static run column_run(const algebra *a, const job_view *view, const void *memory, uint64_t column, uint64_t row,
                      uint64_t count) {
  size_t bytes = a->element_bytes;
  return (run){(char *)memory + (row * view->row_stride + column * view->column_stride) * bytes, count,
               view->row_stride * bytes, view->part_stride * bytes, view->degree};
}

static void tabulate_points(const dot_run *shared, scratch *own, block part) {
  const dot *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  for (size_t q = 0; q < part.points; q++) {
    run repeated = column_run(a, &work->b, shared->data->b, part.first_point + q, 0, a->lanes);
    repeated.stride = 0;
    strip point = strip_to_multipliers(a, run_load(a, own->lanes, repeated), 1);
    if (self->from_values) {
      const extended *ratio = shared->data->ratio;
      if (ratio) strip_multiply(a, point, point, strip_spread_base(a, own->data, &ratio->part[0]), 1);
      lagrange_begin(&self->values, &own->value_walks[q],
                     ladder_build(a, own->rungs[q], point, self->values.bits, false));
      continue;
    }
    ladder steps = ladder_build(a, own->rungs[q], point, ceil_log2(work->rows), work->a.reversed);
    own->steps[q] = steps;
    power_table(a, own->weights[q], ladder_above(a, steps, self->lanes_share_weights ? a->lane_bits : 0),
                self->weight_vectors);
    own->walks[q] = walk_begin(a, ladder_above(a, steps, floor_log2(self->chunk_rows)), own->partial[q], a->one);
  }
}

// The first units of a tile may stay in the caller's memory. The rest are loaded.
typedef struct unit_tile {
  size_t units, direct;
  run memory; // of the first
  lookahead ahead;
} unit_tile;

static void load_across(const dot *self, strip out, unit_tile *units, uint64_t columns) {
  const algebra *a = &self->base.algebra;
  uint64_t stride = units->memory.part_stride;
  if (a->kernels->sweep && stride == a->element_bytes) units->direct = columns >> a->lane_bits;
  bundle bundles[MAX_UNITS];
  tile shape = {
      .bundles = bundles, .pitch = self->terms + 1, .rows = units->memory.count, .row_stride = units->memory.stride};
  for (uint64_t done = units->direct * a->lanes; done < columns; done += a->lanes) {
    bundle *next = &bundles[shape.bundle_count++];
    bundle_clear(next);
    bundle_append(next, a->element_bytes, done * stride, stride, (unsigned)smaller(a->lanes, columns - done));
  }
  if (shape.bundle_count) a->kernels->load(a->modulus, &shape, out.data, units->memory.memory);
}

static uint64_t first_row(const dot *self, uint64_t turn) {
  return (self->from_values ? lagrange_chunk(&self->values, turn) : turn) * self->chunk_rows;
}

static lookahead chunk_lookahead(const dot_run *shared, uint64_t column, uint64_t columns, uint64_t turn) {
  const dot *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  bool in_runs = work->a.column_stride == 1 || columns == 1;
  if (!self->fetch_ahead || !in_runs || (turn + 1) * self->chunk_rows > work->rows) return (lookahead){0};
  run chunk = column_run(a, &work->a, shared->data->a, column, first_row(self, turn), self->chunk_rows);
  return lookahead_of(chunk.memory, columns * a->element_bytes, chunk.stride, chunk.count);
}

static unit_tile load_units(const dot_run *shared, strip out, block part, size_t first, uint64_t turn, uint64_t rows) {
  const dot *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  uint64_t unit_columns = self->across ? a->lanes : 1;
  unit_tile units = {.units = smaller(self->tile_units, part.units - first)};
  uint64_t columns = smaller(units.units * unit_columns, part.columns - first * unit_columns);
  uint64_t column = part.first_column + first * unit_columns;
  units.memory = column_run(a, &work->a, shared->data->a, column, first_row(self, turn), rows);
  units.memory.part_stride = work->a.column_stride * a->element_bytes;
  if (self->across) {
    load_across(self, out, &units, columns);
  } else if (a->kernels->sweep && units.memory.stride == a->element_bytes && rows % a->lanes == 0) {
    units.direct = 1;
  } else {
    units.memory.degree = (unsigned)columns;
    run_load(a, (strip){out.data, (self->terms + 1) * a->vector_bytes, 0}, units.memory);
  }
  units.ahead = chunk_lookahead(shared, column, columns, turn + 1);
  return units;
}

static void sum_chunk(const dot_run *shared, scratch *own, block part, uint64_t turn) {
  const dot *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  uint64_t row = first_row(self, turn), rows = smaller(self->chunk_rows, work->rows - row);
  size_t vectors = (rows + a->lanes - 1) >> a->lane_bits;
  strip weights[MAX_POINTS];
  for (size_t q = 0; q < part.points; q++) {
    weights[q] = own->weights[q];
    if (self->from_values) weights[q] = lagrange_weights(&self->values, &own->value_walks[q], turn, weights[q]);
    if (work->kind != JOB_DOT) continue;
    run given = column_run(a, &work->b, shared->data->b, part.first_point + q, row, rows);
    strip_reduce(a, run_load(a, weights[q], given), vectors);
  }
  for (size_t first = 0; first < part.units; first += self->tile_units) {
    unit_tile units = load_units(shared, own->data, part, first, turn, rows);
    dot_task task = {.terms = self->across ? rows : vectors,
                     .by_lane = self->across || self->lanes_share_weights,
                     .ahead = &units.ahead};
    set_pace(&units.ahead, 1, units.units * part.points * work->out.degree * task.terms);
    for (size_t unit = 0; unit < units.units; unit++) {
      bool direct = unit < units.direct;
      task.a = direct ? units.memory.memory + unit * a->vector_bytes
                      : strip_at(a, own->data, (unit - units.direct) * (self->terms + 1)).data;
      task.stride = direct && self->across ? units.memory.stride : a->vector_bytes;
      for (size_t q = 0; q < part.points; q++) {
        task.out = strip_at(a, own->sums, q * self->block_units + first + unit);
        task.b = weights[q];
        a->kernels->dot(a->modulus, &task);
      }
    }
  }
}

static void sum_range(const dot_run *shared, scratch *own, block part, uint64_t range, strip totals) {
  const dot *self = shared->self;
  const algebra *a = &self->base.algebra;
  bool evaluating = self->base.work.kind == JOB_EVALUATE;
  if (evaluating) tabulate_points(shared, own, part);
  memset(totals.data, 0, totals.degree * totals.pitch);
  uint64_t first = self->chunks * range / self->ranges, end = self->chunks * (range + 1) / self->ranges;
  for (uint64_t chunk = first; chunk < end; chunk++) {
    sum_chunk(shared, own, part, chunk);
    for (size_t q = 0; q < part.points; q++) {
      strip sums = strip_at(a, own->sums, q * self->block_units);
      if (evaluating && !self->from_values && chunk)
        strip_scale(a, sums, sums, walk_to(a, &own->walks[q], chunk), part.units);
      strip_add(a, strip_at(a, totals, q * self->block_units), sums, part.units);
    }
  }
  for (size_t q = 0; self->lanes_share_weights && q < part.points; q++)
    multiply_by_powers(a, strip_at(a, totals, q), own->steps[q], lane_numbers, own->lanes);
}

// One vector, whose lane i is the sum of the lanes of x's vector i.
static strip add_lanes(const algebra *a, const scratch *own, strip x, unsigned count) {
  bundle across;
  bundle_clear(&across);
  bundle_append(&across, a->element_bytes, 0, a->lanes * a->element_bytes, count);
  tile transposed = {.bundles = &across, .bundle_count = 1, .rows = a->lanes, .row_stride = a->element_bytes};
  for (unsigned k = 0; k < x.degree; k++) {
    run_store(a, (run){own->spilled, count * a->lanes, a->element_bytes, 0, 1}, strip_part(x, k));
    a->kernels->load(a->modulus, &transposed, strip_part(own->lanes, k).data, own->spilled);
  }
  for (unsigned half = a->lanes / 2; half; half /= 2) strip_add(a, own->lanes, strip_at(a, own->lanes, half), half);
  return own->lanes;
}

static void write_results(const dot_run *shared, const scratch *own, block part, strip totals) {
  const dot *self = shared->self;
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  for (size_t q = 0; q < part.points; q++) {
    strip results = strip_at(a, totals, q * self->block_units);
    // The weights were data, not multipliers.
    if (work->kind == JOB_DOT) strip_to_multipliers(a, results, part.units);
    char *memory = (char *)shared->data->out + part.out_offset * a->element_bytes;
    for (uint64_t done = 0; done < part.columns; done += a->lanes) {
      run out = column_run(a, &work->out, memory, done, q, smaller(a->lanes, part.columns - done));
      out.stride = work->out.column_stride * a->element_bytes;
      run_store(a, out,
                self->across ? strip_at(a, results, done >> a->lane_bits)
                             : add_lanes(a, own, strip_at(a, results, done), (unsigned)out.count));
    }
  }
}

static void sum_ranges(const void *argument, uint64_t first, uint64_t end, arena memory) {
  const dot_run *shared = argument;
  const dot *self = shared->self;
  scratch own;
  take_scratch(self, &memory, &own);
  for (uint64_t i = first; i < end; i++) {
    block part = block_at(self, i / self->ranges);
    sum_range(shared, &own, part, i % self->ranges,
              self->ranges > 1 ? range_totals(self, shared->totals, i) : own.totals);
    if (self->ranges == 1) write_results(shared, &own, part, own.totals);
  }
}

static void join_ranges(const void *argument, uint64_t first, uint64_t end, arena memory) {
  const dot_run *shared = argument;
  const dot *self = shared->self;
  scratch own;
  take_scratch(self, &memory, &own);
  for (uint64_t i = first; i < end; i++) {
    strip totals = range_totals(self, shared->totals, i * self->ranges);
    for (uint64_t range = 1; range < self->ranges; range++) {
      strip_add(&self->base.algebra, totals, range_totals(self, shared->totals, i * self->ranges + range),
                self->block_points * self->block_units);
    }
    write_results(shared, &own, block_at(self, i), totals);
  }
}

static void run_dot(const cpu_step *base, const job_data *data, arena workspace) {
  const dot *self = (const dot *)base;
  dot_run shared = {self, data, workspace};
  run_ranges(base, data, self->blocks * self->ranges, self->tasks, sum_ranges, &shared);
  if (self->ranges > 1) run_ranges(base, data, self->blocks, self->blocks / 4, join_ranges, &shared);
}

// Too few interleaved columns to fill the lanes, but with no gaps, so that loads can sort them out.
static bool is_narrow(const dot *self) {
  const job *work = &self->base.work;
  unsigned lanes = self->base.algebra.lanes;
  return work->a.column_stride == 1 && work->a.row_stride == work->columns && work->columns <= MAX_WOVEN &&
         3 * work->columns <= 2 * lanes && work->rows >= 4 * lanes && !work->pairs;
}

static void choose_chunks(dot *self) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  bool side_by_side = work->a.column_stride < work->a.row_stride || work->rows < a->lanes;
  self->across = !work->pairs && side_by_side && work->columns > 1 && !is_narrow(self);
  self->fetch_ahead = work->rows * work->columns * a->element_bytes > CACHED_BYTES;
  self->units = work->pairs ? 1 : divide_up(work->columns, self->across ? a->lanes : 1);
  self->block_units = divide_up(self->units, divide_up(self->units, MAX_UNITS));
  uint64_t term_rows = self->across ? 1 : a->lanes;
  unsigned bits = ceil_log2(divide_up(work->rows, term_rows));
  // A longer table of powers costs as much more as it saves in chunks.
  if (work->kind == JOB_EVALUATE && !self->across && !self->from_values) {
    self->lanes_share_weights = !a->kernels->sweep && a->lanes > 1 && self->units == 1 && work->rows <= SHORT_ROWS;
    unsigned balanced = (bits + floor_log2(self->block_units) + (a->kernels->sweep ? 4 : 2)) / 2;
    bits = (unsigned)smaller(bits, larger(balanced, self->lanes_share_weights ? LEAST_SHORT_CHUNK_BITS : 0));
  }
  if (self->from_values) bits = (unsigned)smaller(bits, VALUE_CHUNK_BITS + (self->across ? a->lane_bits : 0));
  // Each unit goes down a chunk on its own, so the chunk must stay in the cache, and the next one with it.
  if (self->across && self->fetch_ahead && a->kernels->sweep) {
    bits = (unsigned)smaller(bits, floor_log2(CHUNK_BYTES / (self->block_units * a->vector_bytes)));
  }
  self->terms = smaller(1ULL << bits, a->cramped ? CRAMPED_DOT_TERMS : MAX_DOT_TERMS);
  self->chunk_rows = self->terms * term_rows;
  self->chunks = divide_up(work->rows, self->chunk_rows);
  self->weight_vectors = divide_up(self->lanes_share_weights ? self->terms : self->chunk_rows, a->lanes);
}

static void share_out(dot *self) {
  const cpu_step *base = &self->base;
  const job *work = &base->work;
  double terms = (double)self->blocks * (double)(self->block_units * self->chunks * (self->terms + 16));
  double weights = self->from_values ? (double)self->blocks * (double)(self->chunks * self->weight_vectors) : 0;
  double parts = (double)(self->block_points * work->out.degree);
  self->tasks = tasks_for(base, terms * (1 + parts) / 2 + weights * parts * (2 + work->out.degree));
  // Each task starts with a table for each point.
  double tables = terms / 8 / (double)(self->weight_vectors * work->out.degree);
  if (work->kind == JOB_EVALUATE && tables < (double)self->tasks) {
    self->tasks = smaller(self->tasks, round_up((uint64_t)tables + 1, pool_threads(base->pool)));
  }
  // With too few chunks to go round, threads take fewer units each.
  if (!work->pairs && !is_narrow(self) && self->blocks * self->chunks < self->tasks) {
    uint64_t point_blocks = self->blocks / self->unit_blocks;
    self->block_units = smaller(divide_up(self->units * point_blocks * self->chunks, self->tasks), self->block_units);
    self->tile_units = smaller(self->tile_units, self->block_units);
    self->unit_blocks = divide_up(self->units, self->block_units);
    self->blocks = self->unit_blocks * point_blocks;
  }
  self->ranges = smaller(divide_up(self->tasks, self->blocks), self->chunks);
}

static bool plan_values(dot *self) {
  const job *work = &self->base.work;
  self->values = lagrange_of(&self->base.algebra, floor_log2(work->rows), floor_log2(self->chunk_rows),
                             work->out.degree, work->a.reversed);
  arena tables = {0};
  lagrange_take_tables(&self->values, &tables);
  self->base.tables = arena_allocate(&tables);
  if (!self->base.tables) return false;
  lagrange_take_tables(&self->values, &tables);
  lagrange_fill_tables(&self->values, work->root);
  return true;
}

static bool plan_dot(cpu_step *base) {
  dot *self = (dot *)base;
  job *work = &base->work;
  const algebra *a = &base->algebra;
  self->from_values = evaluates_values(work);
  choose_chunks(self);
  if (self->from_values && !plan_values(self)) return false;
  uint64_t points = work->pairs ? 1 : work->points;
  arena per_point = {work->out.degree * self->weight_vectors * a->vector_bytes};
  if (self->from_values) lagrange_take_walk(&self->values, &per_point);
  uint64_t fitting = larger(BLOCK_BYTES / per_point.next, 1);
  self->block_points = divide_up(points, divide_up(points, smaller(fitting, MAX_POINTS)));
  self->tile_units =
      self->across ? smaller(divide_up(BLOCK_BYTES, self->terms * a->vector_bytes), self->block_units) : 1;
  if (is_narrow(self)) self->tile_units = self->units;
  self->unit_blocks = divide_up(self->units, self->block_units);
  self->blocks = work->pairs ? work->pair_count : self->unit_blocks * divide_up(points, self->block_points);

  share_out(self);

  arena own = {0}, totals = {0};
  take_scratch(self, &own, &(scratch){0});
  if (self->ranges > 1) take_totals(self, &totals);
  size_t shared = totals.next * self->ranges * self->blocks;
  size_workspace(base, self->tasks, own.next, shared, shared);
  if (!work->pairs) return true;
  base->tables = calloc(work->pair_count, sizeof *work->pairs);
  if (base->tables) work->pairs = memcpy(base->tables, work->pairs, work->pair_count * sizeof *work->pairs);
  return base->tables;
}

const step_kind dot_kind = {sizeof(dot), plan_dot, run_dot};
