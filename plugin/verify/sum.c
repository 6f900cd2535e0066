#include "plugin/verify/sum.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/failure.h"

enum {
  TILE_WORDS = 1 << 17,    // stays in cache, and is long enough for one copy from a GPU
  WEIGHT_WORDS = 1 << 20,  // for all rounds of a tile
  LEAST_LINE = 1 << 10,    // elements
  COSET_ELEMENTS = 1 << 8, // that share the last factors of a weight on values
  DOT_OVERHEAD = 64,       // in products
  TASKS_PER_THREAD = 4,
  WIDEN_CHUNK = 256
};

typedef struct worker_memory {
  span tile, other, row_weights, line_sums, totals;
} worker_memory;

typedef struct pass {
  const inspection *in;
  const summand *what;
  const matrix *matrix;
  axis rows, columns;
  uint64_t tile_count, other_count, line_count; // elements of a worker's memory
  uint64_t group;                               // the column tiles of one task, which share row weights
  worker_memory *workers;
  _Atomic zkpoly_status status;
  zkpoly_error *error;
} pass;

static uint64_t members(selection s) { return s.run * s.runs; }

// From the end, since the words grow over the halves that they come from.
static void widen_in_place(word *words, size_t count) {
  uint32_t halves[WIDEN_CHUNK];
  while (count) {
    size_t chunk = smaller(count, WIDEN_CHUNK);
    count -= chunk;
    memcpy(halves, (const uint8_t *)words + count * sizeof *halves, chunk * sizeof *halves);
    for (size_t i = 0; i < chunk; i++) words[count + i] = halves[i];
  }
}

zkpoly_status read_tile(const inspection *in, buffer_role role, selection rows, selection columns, word *to,
                        zkpoly_error *error) {
  const plan_shape *shape = inspect_shape(in->plan);
  const matrix *m = &shape->matrices[role];
  // Three nested dimensions, in elements. The innermost has no gaps, and a copy takes one of the others with it.
  uint64_t length = rows.run, lines = rows.runs, pitch = rows.pitch, planes = columns.run, plane_pitch = m->stride;
  if (m->interleaved) {
    length = columns.run, lines = rows.run, pitch = m->stride, planes = rows.runs, plane_pitch = rows.pitch * m->stride;
  }
  if (lines == 1 || pitch == length) length *= lines, lines = planes, pitch = plane_pitch, planes = 1;

  uint64_t base_bytes = shape->field->element_bytes, bytes = base_bytes * m->degree;
  uint64_t offset = matrix_offset(m, rows.first, columns.first) * base_bytes;
  for (uint64_t plane = 0; plane < planes; plane++) {
    TRY(inspect_read(in->plan, in->call, role, offset + plane * plane_pitch * bytes, length * bytes, lines,
                     (lines > 1 ? pitch : length) * bytes, (uint8_t *)to + plane * lines * length * bytes, error));
  }
  if (base_bytes < sizeof(word)) widen_in_place(to, members(rows) * columns.run * m->degree);
  return ZKPOLY_OK;
}

static zkpoly_status check_reduced(const pass *p, const word *tile, selection rows, selection columns,
                                   zkpoly_error *error) {
  const matrix *m = p->matrix;
  uint64_t found =
      residues_find_unreduced(&p->in->algebra->base, tile, members(rows) * columns.run * m->degree) / m->degree;
  if (found == members(rows) * columns.run) return ZKPOLY_OK;
  uint64_t row = m->interleaved ? found / columns.run : found % members(rows);
  uint64_t column = m->interleaved ? found % columns.run : found / members(rows);
  uint64_t position = rows.first + row / rows.run * rows.pitch + row % rows.run;
  return FAIL(error, ZKPOLY_VERIFY_FAILED, "%s failed verification: element %" PRIu64 " is not below the modulus",
              role_name(p->what->role), matrix_offset(m, position, columns.first + column) / m->degree);
}

// Leaves in the tile what is to be summed, in the caller's form.
static zkpoly_status load_tile(const pass *p, const worker_memory *memory, selection rows, selection columns,
                               zkpoly_error *error) {
  const algebra *a = p->in->algebra;
  size_t count = members(rows) * columns.run;
  span tile = memory->tile, other = memory->other, from_stored = span_repeating(&a->from_stored);
  TRY(read_tile(p->in, p->what->role, rows, columns, tile.at, error));
  if (p->what->treatment == TREAT_AS_RESULT) return check_reduced(p, tile.at, rows, columns, error);
  if (p->what->treatment == TREAT_TIMES_SECOND) {
    TRY(read_tile(p->in, ROLE_SECOND, rows, columns, other.at, error));
    span_multiply(a, other, other, from_stored, count);
    span_multiply(a, tile, tile, other, count);
  } else if (p->what->treatment == TREAT_INVERTED) {
    // 1 / (x c^2) is the stored form of 1 / (x c).
    value square = value_multiply(a, a->from_stored, a->from_stored);
    span_multiply(a, tile, tile, span_repeating(&square), count);
    span_invert(a, tile, other, count);
  }
  return ZKPOLY_OK;
}

typedef struct dimension {
  span weights;
  size_t count, interval;
} dimension;

static size_t dot_cost(dimension along, dimension across) {
  return along.weights.degree * (along.count * (along.interval > 1 ? 2 : 1) + DOT_OVERHEAD) * across.count;
}

static value sum_tile(const algebra *a, const worker_memory *memory, dimension down, dimension right) {
  bool by_column = dot_cost(down, right) <= dot_cost(right, down);
  dimension along = by_column ? down : right, across = by_column ? right : down;
  span line_sums = span_dense(a, memory->line_sums.at, (unsigned)larger(along.weights.degree, memory->tile.degree));
  for (size_t line = 0; line < across.count; line++) {
    span elements = span_every(span_from(memory->tile, line * across.interval), along.interval);
    value sum = span_dot(a, elements, along.weights, along.count);
    span_copy(a, span_from(line_sums, line), span_repeating(&sum), 1);
  }
  return span_dot(a, line_sums, across.weights, across.count);
}

static void add_tile(const pass *p, const worker_memory *memory, selection rows, selection columns) {
  const algebra *a = p->in->algebra;
  bool interleaved = p->matrix->interleaved;
  for (unsigned round = 0; round < p->in->rounds; round++) {
    value row_factor, column_factor;
    dimension down = {axis_weights(&p->rows, rows, memory->row_weights, round, &row_factor), members(rows),
                      interleaved ? columns.run : 1};
    dimension right = {axis_weights(&p->columns, columns, (span){0}, round, &column_factor), columns.run,
                       interleaved ? 1 : members(rows)};
    value sum = value_multiply(a, sum_tile(a, memory, down, right), value_multiply(a, row_factor, column_factor));
    span total = span_from(memory->totals, round);
    span_add(a, total, total, span_repeating(&sum), 1);
  }
}

static void release_worker(const pass *p, worker_memory *memory) {
  span_release(memory->tile, p->tile_count);
  span_release(memory->other, p->other_count);
  span_release(memory->row_weights, axis_buffer_count(&p->rows));
  span_release(memory->line_sums, p->line_count);
  span_release(memory->totals, p->in->rounds);
}

static bool equip_worker(const pass *p, worker_memory *memory) {
  const algebra *a = p->in->algebra;
  if (!memory->tile.step) {
    memory->tile = span_allocate(a, p->tile_count, p->matrix->degree);
    memory->other = span_allocate(a, p->other_count, p->matrix->degree);
    memory->row_weights = span_allocate(a, axis_buffer_count(&p->rows), weighting_degree(&p->what->rows));
    memory->line_sums = span_allocate(a, p->line_count, a->degree);
    memory->totals = span_allocate(a, p->in->rounds, a->degree);
  }
  return memory->tile.at && memory->other.at && memory->row_weights.at && memory->line_sums.at && memory->totals.at;
}

static zkpoly_status add_group(const pass *p, uint64_t task, worker_memory *memory, zkpoly_error *error) {
  if (!equip_worker(p, memory)) return refuse_memory(error);
  selection rows = axis_select(&p->rows, task % axis_tiles(&p->rows));
  axis_fill(&p->rows, rows, memory->row_weights);
  uint64_t first = task / axis_tiles(&p->rows) * p->group;
  for (uint64_t tile = first; tile < smaller(first + p->group, axis_tiles(&p->columns)); tile++) {
    selection columns = axis_select(&p->columns, tile), stored = columns;
    stored.first += p->what->column;
    TRY(load_tile(p, memory, rows, stored, error));
    add_tile(p, memory, rows, columns);
  }
  return ZKPOLY_OK;
}

static void run_task(void *argument, uint64_t task, unsigned worker) {
  pass *p = argument;
  if (p->status != ZKPOLY_OK) return;
  zkpoly_error error;
  zkpoly_status status = add_group(p, task, &p->workers[worker], &error), none = ZKPOLY_OK;
  if (status != ZKPOLY_OK && atomic_compare_exchange_strong(&p->status, &none, status) && p->error) *p->error = error;
}

static unsigned bits_within(uint64_t limit, uint64_t length) {
  return (unsigned)smaller(floor_log2(limit), ceil_log2(length));
}

// Tiles follow the lines of the layout, so that copies are long.
static void choose_tiles(pass *p, uint64_t tasks_wanted) {
  const algebra *a = p->in->algebra;
  uint64_t rows = p->rows.length, columns = p->columns.length;
  uint64_t elements = TILE_WORDS / (a->base.limbs * p->matrix->degree);
  uint64_t weights = WEIGHT_WORDS / ((uint64_t)a->base.limbs * a->degree * p->in->rounds);
  uint64_t row_limit = smaller(weights, p->matrix->interleaved ? elements / smaller(columns, LEAST_LINE) : elements);
  if (p->what->rows.point_count) row_limit = smaller(row_limit, larger(LEAST_LINE, rows / tasks_wanted));
  p->rows.tile_bits = bits_within(row_limit, rows);
  uint64_t column_limit = smaller(weights, elements >> p->rows.tile_bits);
  p->columns.tile_bits = columns <= column_limit ? ceil_log2(columns) : floor_log2(column_limit);

  uint64_t tile_rows = (uint64_t)1 << p->rows.tile_bits,
           tile_columns = smaller(columns, (uint64_t)1 << p->columns.tile_bits);
  p->rows.run_bits = p->rows.tile_bits - bits_within(COSET_ELEMENTS / tile_columns, tile_rows);
  p->tile_count = smaller(tile_rows, rows) * tile_columns;
  p->other_count = p->what->treatment >= TREAT_TIMES_SECOND ? p->tile_count : 0;
  p->line_count = larger(tile_rows, tile_columns);
  uint64_t tiles = axis_tiles(&p->rows) * axis_tiles(&p->columns);
  p->group = smaller(divide_up(tiles, tasks_wanted), axis_tiles(&p->columns));
}

zkpoly_status add_weighted_sum(const inspection *in, const summand *what, span totals, zkpoly_error *error) {
  const algebra *a = in->algebra;
  const matrix *m = &inspect_shape(in->plan)->matrices[what->role];
  if (!m->rows || !m->columns) return ZKPOLY_OK;
  thread_pool *pool = inspect_pool(in->plan);
  unsigned threads = pool_threads(pool);
  pass p = {.in = in, .what = what, .matrix = m, .error = error};
  p.rows =
      (axis){.algebra = a, .weighting = &what->rows, .rounds = in->rounds, .length = m->rows, .reversed = m->reversed};
  p.columns = (axis){
      .algebra = a, .weighting = &what->columns, .rounds = in->rounds, .length = what->one_column ? 1 : m->columns};
  choose_tiles(&p, (uint64_t)threads * TASKS_PER_THREAD);

  p.workers = calloc(threads, sizeof *p.workers);
  if (p.workers && axis_prepare(&p.rows) && axis_prepare(&p.columns)) {
    pool_run(pool, axis_tiles(&p.rows) * divide_up(axis_tiles(&p.columns), p.group), run_task, &p);
  } else {
    p.status = refuse_memory(error);
  }
  for (unsigned worker = 0; p.workers && worker < threads; worker++) {
    span partial = p.workers[worker].totals;
    if (partial.at) {
      span_multiply(a, partial, partial, span_repeating(&a->from_stored), in->rounds);
      span_add(a, totals, totals, partial, in->rounds);
    }
    release_worker(&p, &p.workers[worker]);
  }
  free(p.workers);
  axis_release(&p.rows);
  axis_release(&p.columns);
  return p.status;
}
