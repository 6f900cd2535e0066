// Chooses a transform's slabs and passes, and how each pass addresses memory.
#include <string.h>

#include "cpu/transform.h"

enum {
  TILE_BYTES = 256 << 10, // half of a small second-level cache
  LEAST_RUN_BYTES = 256,  // of a tile's row, for main memory to keep up
  SWEPT_ROW_BYTES = 1024, // of scratch memory. Sweeps outrun main memory unless its runs are long.
  BEST_RUN_BYTES = 2048,
  STAGED_RUN_BYTES = 512,
  PRIVATE_SLAB_BYTES = 128 << 10,
  SHARED_SLAB_BYTES = 16 << 20,
  REORDER_STAGES = 6,
  LEAST_SWEPT_VECTORS = 128 // a smaller transform gains more by having its tiles recorded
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

static bool can_fold(const transform *self) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  if (!a->kernels->sweep || work->kind == JOB_REORDER || work->a.column_stride != 1 || work->out.column_stride != 1)
    return false;
  // A sweep's last round would leave lanes idle, or with several planes split its twiddles for a single step.
  bool wasteful = 4 * work->columns < 3 * round_up(work->columns, a->lanes) ||
                  (a->kernels->sweep_planes > 1 && work->columns <= a->lanes);
  return work->out.row_stride == work->columns && work->columns > 1 && work->columns <= MAX_TILE_BUNDLES && wasteful &&
         self->bits >= 2 * a->lane_bits;
}

// Whether a sweep's vectors would be full enough, and its runs long enough for the cache.
static bool can_sweep(const transform *self, const pass *p) {
  const algebra *a = &self->base.algebra;
  if (!a->kernels->sweep || self->base.work.kind == JOB_REORDER) return false;
  if (self->base.work.rows * self->base.work.columns < LEAST_SWEPT_VECTORS * a->lanes) return false;
  if (p->ragged_offsets || p->whole_rows < 2 || !is_power_of_two(p->whole_rows)) return false;
  unsigned axis = p->order[0];
  if (axis == BLOCK || spacing(p, FROM, axis) != a->element_bytes || spacing(p, TO, axis) != a->element_bytes)
    return false;
  if (axis == OFFSET) return !p->side[FROM].slots && !p->side[TO].slots && p->count[OFFSET] >= a->lanes;
  uint64_t bytes = p->count[COLUMN] * a->element_bytes;
  bool dense = p->side[TO].stride[OFFSET] == bytes && !p->side[TO].slots;
  bool flat = dense && p->count[OFFSET] >= a->lanes && p->side[FROM].stride[OFFSET] == bytes && !p->side[FROM].slots;
  if (dense || p->count[OFFSET] * p->count[BLOCK] == 1) return flat || 4 * p->count[COLUMN] >= a->lanes;
  return bytes >= 2 * CACHE_LINE;
}

static bool is_large(const transform *self) {
  return self->base.work.rows * self->base.work.columns * self->base.algebra.element_bytes > CACHED_BYTES;
}

static double pass_products(const algebra *a, uint64_t rows, uint64_t columns, unsigned stages) {
  return (double)rows * (double)columns / a->lanes * (stages + 3) / 2;
}

// The same for every pass. One that a single thread ran between shared ones would fetch all its data from other cores.
static uint64_t pass_tasks(const transform *self, const schedule *plan) {
  const job *work = &self->base.work;
  unsigned stages = work->kind == JOB_REORDER ? REORDER_STAGES : self->bits / 2;
  return plan->slab_tasks
             ? 1
             : tasks_for(&self->base, pass_products(&self->base.algebra, work->rows, plan->slab_columns, stages));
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
              .first = !plan->passes,
              .last = (self->backwards ? blocks : offsets) == 1,
              .whole_rows = given / offsets,
              .ragged_offsets = given % offsets};
  p->side[FROM] = side_of(self, p, from, p->whole_rows);
  p->side[TO] = side_of(self, p, to, rows);
  p->same_sides = from.reversed == to.reversed && p->side[FROM].row_stride == p->side[TO].row_stride &&
                  !memcmp(p->side[FROM].stride, p->side[TO].stride, sizeof p->count);
  order_axes(p);
  p->fetch_ahead = is_large(self);

  p->sweeps = can_sweep(self, p);
  uint64_t packed = work->columns * a->element_bytes;
  bool apart = p->side[FROM].slots || p->side[TO].slots;
  p->folded = can_fold(self) && plan->slab_columns == work->columns && from.row_stride == packed &&
              !p->ragged_offsets && (apart || offsets == 1) &&
              (p->reversed && blocks > 1 ? blocks : larger(offsets, blocks)) >= a->lanes;
  if (p->folded) {
    p->sweeps = false;
    p->count[COLUMN] = 1;
    order_axes(p);
  }

  uint64_t bundles = divide_up(plan->slab_columns * offsets * blocks, a->lanes);
  uint64_t run =
      p->sweeps ? BEST_RUN_BYTES : smaller(larger(p->side[FROM].row_stride, p->side[TO].row_stride), BEST_RUN_BYTES);
  uint64_t tile_rows = p->sweeps ? p->whole_rows : rows, planes = p->sweeps ? a->kernels->sweep_planes : 1;
  p->tasks = pass_tasks(self, plan);
  p->tile_bundles =
      smaller(divide_up(run, a->lanes * a->element_bytes), TILE_BYTES / (planes * tile_rows * a->vector_bytes));
  if (!p->sweeps) p->tile_bundles = smaller(p->tile_bundles, MAX_TILE_BUNDLES);
  // Fewer tasks are better than rows so short that neighbouring threads share most of their cache lines.
  uint64_t least = smaller(divide_up(BEST_RUN_BYTES, a->lanes * a->element_bytes),
                           bundles / smaller(p->tasks, pool_threads(self->base.pool)));
  p->tile_bundles = larger(smaller(p->tile_bundles, larger(divide_up(bundles, p->tasks), least)), 1);
  if (p->folded) p->tile_bundles = work->columns;
  uint64_t vectors =
      p->sweeps ? (p->tile_bundles + CACHE_LINE / a->vector_bytes) * tile_rows + SWEEP_PADDING / a->vector_bytes
                : p->tile_bundles * (rows + 1);
  self->tile_vectors = larger(self->tile_vectors, planes * vectors);
  size_t twiddle_bytes = larger(a->kernels->table_bytes(stages, false), a->kernels->table_bytes(stages, true));
  self->twiddle_bytes = larger(self->twiddle_bytes, twiddle_bytes);
  self->most_stages = (unsigned)larger(self->most_stages, stages);
  plan->passes++;
}

// The most stages of a pass whose tile has this many vectors in each row.
static unsigned fitting_stages(const algebra *a, uint64_t vectors) {
  return (unsigned)smaller(1 + floor_log2(TILE_BYTES / (vectors * a->vector_bytes) - 1),
                           a->cramped ? CRAMPED_STAGES : MAX_STAGES);
}

// As few passes as fit the cache while leaving a line for every lane of every thread.
static unsigned split_stages(const transform *self, const schedule *plan, unsigned *stages) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  unsigned bits = self->bits, planes = a->kernels->sweep_planes;
  // With several planes, long rows also pay for splitting the twiddles.
  bool long_rows = planes > 1 || (planes && is_large(self));
  unsigned fitting =
      fitting_stages(a, divide_up(long_rows ? SWEPT_ROW_BYTES : LEAST_RUN_BYTES, a->lanes * a->element_bytes));
  unsigned last = can_fold(self) ? (unsigned)smaller(fitting_stages(a, work->columns), fitting) : fitting;
  if (work->a.reversed != self->backwards || work->out.reversed == self->backwards) fitting = last;
  uint64_t threads = smaller(pass_tasks(self, plan), pool_threads(self->base.pool));
  uint64_t bundles = divide_up(plan->slab_columns, a->lanes);
  bool full = 4 * plan->slab_columns >= 3 * bundles * a->lanes;
  stages[0] = bits;
  if (bits <= 2 || (bits <= last && full && (threads == 1 || bundles >= 4 * threads))) return 1;

  unsigned passes = 1 + (unsigned)larger(divide_up(bits - smaller(bits, last), larger(fitting, 1)), 1);
  unsigned round = (unsigned)larger(a->kernels->sweep_stages, 1);
  for (unsigned i = 0; i + 1 < passes; i++) {
    unsigned left = passes - i, least = bits - (unsigned)smaller(bits, last + (left - 2) * fitting);
    stages[i] = (unsigned)larger(bits / left, least);
    // Whole rounds, where the other passes can take the difference.
    unsigned whole = (stages[i] + 1) / round * round;
    if (whole >= larger(least, a->lane_bits) && whole <= fitting && bits - whole >= (left - 1) * a->lane_bits)
      stages[i] = whole;
    // Short input should still give the first pass enough rows to transpose.
    unsigned enough = a->lane_bits + (work->kind == JOB_FORWARD ? self->bits - ceil_log2(work->input_rows) : 0);
    if (!i && stages[i] < enough && enough <= fitting && enough + (left - 1) * a->lane_bits <= bits) stages[i] = enough;
    bits -= stages[i];
  }
  stages[passes - 1] = bits;
  return passes;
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
    wanted = larger(SHARED_SLAB_BYTES / column_bytes, divide_up(STAGED_RUN_BYTES, a->element_bytes));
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
  const bool backwards = self->backwards;
  matrix from = matrix_of(a, &work->a, work->a.reversed != backwards);
  matrix out = matrix_of(a, &work->out, work->out.reversed == backwards);
  // Only a pass of one block can reverse, and not in place, unless a line is a whole column. Backwards it is the last.
  bool reversing = (in_place || backwards) && from.reversed != out.reversed;
  choose_slabs(self, plan, reversing);
  unsigned stages[MAX_PASSES], passes = split_stages(self, plan, stages);
  matrix between = reversing && passes > 1 ? stage_in_workspace(self, plan, (backwards ? from : out).reversed) : out;
  for (unsigned i = 0, done = 0; i < passes; i++) {
    unsigned count = stages[backwards ? passes - 1 - i : i], block_bits = backwards ? self->bits - done - count : done;
    add_pass(self, plan, count, 1ULL << block_bits, i ? between : from, i + 1 < passes ? between : out);
    done += count;
  }
}
