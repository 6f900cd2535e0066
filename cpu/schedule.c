// Chooses a transform's slabs and passes, and how each pass addresses memory.
#include <string.h>

#include "cpu/transform.h"

enum {
  TILE_BYTES = 256 << 10, // half of a small second-level cache
  LEAST_RUN_BYTES = 256,  // of a tile's row, for main memory to keep up
  BEST_RUN_BYTES = 1024,
  PRIVATE_SLAB_BYTES = 128 << 10,
  SHARED_SLAB_BYTES = 16 << 20,
  REORDER_STAGES = 6
};

// Strides are in bytes. Where `reversed`, index i is at the position with i's bits reversed.
typedef struct matrix {
  uint64_t row_stride, column_stride;
  bool reversed;
} matrix;

static matrix matrix_of(const algebra *a, const job_view *view, bool reversed) {
  return (matrix){view->row_stride * a->element_bytes, view->column_stride * a->element_bytes, reversed};
}

static bool columns_apart(const job *work, const job_view *view) {
  return work->columns == 1 || (work->rows > 1 && view->row_stride < view->column_stride);
}

static pass_side side_of(const transform *self, const pass *p, matrix m, uint64_t rows) {
  pass_side side = {.stride[COLUMN] = m.column_stride, .offset_reversed = m.reversed != p->reversed};
  if (m.reversed) {
    side.stride[BLOCK] = m.row_stride;
    side.row_stride = m.row_stride * p->count[BLOCK];
    side.stride[OFFSET] = side.row_stride * rows;
    side.slots = self->reversals + rows;
  } else {
    side.stride[OFFSET] = m.row_stride;
    side.row_stride = m.row_stride * p->count[OFFSET];
    side.stride[BLOCK] = side.row_stride * rows;
  }
  return side;
}

static uint64_t spacing(const pass *p, unsigned side, unsigned axis) {
  return p->count[axis] > 1 ? p->side[side].stride[axis] : UINT64_MAX;
}

static uint64_t least_spacing(const pass *p, unsigned side) {
  return smaller(spacing(p, side, COLUMN), smaller(spacing(p, side, OFFSET), spacing(p, side, BLOCK)));
}

// Lines are counted in the order in which they lie on the side where they are closest together.
static void order_axes(pass *p) {
  uint64_t from = least_spacing(p, FROM), to = least_spacing(p, TO);
  unsigned side = from < to || (from == to && p->side[TO].offset_reversed) ? FROM : TO;
  for (unsigned axis = 0; axis < AXES; axis++) {
    unsigned place = axis;
    for (; place && spacing(p, side, p->order[place - 1]) > spacing(p, side, axis); place--) {
      p->order[place] = p->order[place - 1];
    }
    p->order[place] = axis;
  }
}

static double pass_products(const algebra *a, uint64_t rows, uint64_t columns, unsigned stages) {
  return (double)rows * (double)columns / a->lanes * (stages + 3) / 2;
}

static void add_pass(transform *self, schedule *plan, unsigned stages, uint64_t blocks, matrix from, matrix to) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  pass *p = &plan->pass[plan->passes];
  uint64_t rows = 1ULL << stages, offsets = work->rows / blocks / rows;
  uint64_t given = work->kind == JOB_FORWARD && !plan->passes ? work->input_rows : rows * offsets;
  *p = (pass){.stages = stages,
              .block_bits = floor_log2(blocks),
              .offset_bits = floor_log2(offsets),
              .count = {plan->slab_columns, offsets, blocks},
              .reversed = from.reversed && to.reversed,
              .whole_rows = given / offsets,
              .ragged_offsets = given % offsets};
  p->side[FROM] = side_of(self, p, from, p->whole_rows);
  p->side[TO] = side_of(self, p, to, rows);
  p->same_sides = from.reversed == to.reversed && !memcmp(p->side[FROM].stride, p->side[TO].stride, sizeof p->count);
  order_axes(p);
  p->fetch_ahead = work->rows * work->columns * a->element_bytes > CACHED_BYTES;

  uint64_t bundles = divide_up(plan->slab_columns * offsets * blocks, a->lanes);
  uint64_t run = smaller(larger(p->side[FROM].row_stride, p->side[TO].row_stride), BEST_RUN_BYTES);
  p->tasks = plan->slab_tasks ? 1 : tasks_for(&self->base, pass_products(a, work->rows, plan->slab_columns, stages));
  p->tile_bundles = smaller(divide_up(run, a->lanes * a->element_bytes), TILE_BYTES / (rows * a->vector_bytes));
  p->tile_bundles = larger(smaller(p->tile_bundles, smaller(bundles / p->tasks, MAX_TILE_BUNDLES)), 1);
  self->tile_vectors = larger(self->tile_vectors, p->tile_bundles * (rows + 1));
  self->most_stages = (unsigned)larger(self->most_stages, stages);
  plan->passes++;
}

// As few passes as fit the cache while leaving a line for every lane of every thread.
static unsigned count_passes(const transform *self, const schedule *plan) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  uint64_t run_bundles = smaller(divide_up(LEAST_RUN_BYTES, a->lanes * a->element_bytes), MAX_TILE_BUNDLES);
  unsigned fitting = (unsigned)smaller(ceil_log2(TILE_BYTES / (run_bundles * a->vector_bytes)), MAX_STAGES);
  uint64_t tasks = tasks_for(&self->base, pass_products(a, work->rows, plan->slab_columns, self->bits / 2));
  uint64_t threads = plan->slab_tasks ? 1 : smaller(tasks, pool_threads(self->base.pool));
  uint64_t bundles = divide_up(plan->slab_columns, a->lanes);
  bool busy = 4 * plan->slab_columns >= 3 * bundles * a->lanes && (threads == 1 || bundles >= 2 * threads);
  if (self->bits <= 2 || (self->bits <= fitting && busy)) return 1;
  return (unsigned)larger(divide_up(self->bits, fitting), 2);
}

static void choose_slabs(const transform *self, schedule *plan, bool staged) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  uint64_t column_bytes = work->rows * a->element_bytes, wanted = work->columns;
  if (columns_apart(work, &work->a) && columns_apart(work, &work->out)) {
    uint64_t tasks = tasks_for(&self->base, pass_products(a, work->rows, work->columns, self->bits));
    bool enough = work->columns >= smaller(tasks, 4ULL * pool_threads(self->base.pool));
    if (enough && column_bytes <= SHARED_SLAB_BYTES / 4) plan->slab_tasks = tasks;
    wanted = plan->slab_tasks ? smaller(PRIVATE_SLAB_BYTES / column_bytes, work->columns / tasks)
                              : SHARED_SLAB_BYTES / column_bytes;
  } else if (staged) {
    wanted = larger(SHARED_SLAB_BYTES / column_bytes, divide_up(2 * LEAST_RUN_BYTES, a->element_bytes));
  }
  if (wanted > a->lanes && wanted < work->columns) wanted -= wanted % a->lanes;
  plan->slab_columns = larger(smaller(wanted, work->columns), 1);
}

static matrix stage_in_workspace(const transform *self, schedule *plan, bool reversed) {
  const job *work = &self->base.work;
  size_t bytes = self->base.algebra.element_bytes;
  plan->staging_bytes = work->rows * plan->slab_columns * bytes;
  if (columns_apart(work, &work->out)) return (matrix){bytes, work->rows * bytes, reversed};
  return (matrix){plan->slab_columns * bytes, bytes, reversed};
}

static void plan_reordering(transform *self, schedule *plan, bool in_place) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  bool reversing = work->a.reversed != work->out.reversed;
  choose_slabs(self, plan, in_place && reversing);
  matrix from = matrix_of(a, &work->a, false), to = matrix_of(a, &work->out, reversing);
  unsigned stages = (unsigned)smaller((unsigned)__builtin_ctzll(work->rows), REORDER_STAGES);
  if (reversing && work->columns == 1) stages = (unsigned)smaller(stages, self->bits / 2);
  if (in_place && reversing) {
    matrix staging = stage_in_workspace(self, plan, false);
    add_pass(self, plan, stages, 1, from, staging);
    from = staging;
  }
  // A transposition wants rows that are neighbours, and a reversal rows that become so.
  bool transposing = !reversing && columns_apart(work, &work->a) != columns_apart(work, &work->out);
  add_pass(self, plan, stages, transposing ? work->rows >> stages : 1, from, to);
}

void plan_schedule(transform *self, schedule *plan, bool in_place) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  if (work->kind == JOB_REORDER) {
    plan_reordering(self, plan, in_place);
    return;
  }
  matrix from = matrix_of(a, &work->a, work->a.reversed), out = matrix_of(a, &work->out, !work->out.reversed);
  // A first pass that reverses would overwrite other lines' input, unless a line is a whole column.
  bool reversing = in_place && from.reversed != out.reversed;
  choose_slabs(self, plan, reversing);
  unsigned passes = count_passes(self, plan);
  matrix between = reversing && passes > 1 ? stage_in_workspace(self, plan, out.reversed) : out;
  for (unsigned done = 0; passes; passes--) {
    unsigned stages = (self->bits - done) / passes;
    add_pass(self, plan, stages, 1ULL << done, from, passes == 1 ? out : between);
    from = between;
    done += stages;
  }
}
