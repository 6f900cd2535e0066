// A transform's tables, and its passes over slabs of columns.
#include "cpu/transform.h"

#include "cpu/circle.h"

// Up to this size, making the twiddles of a coset takes a large part of a transform.
enum { MOST_RECORDED_COSET_ELEMENTS = 512 };

typedef struct transform_run {
  const transform *self;
  const schedule *plan;
  const job_data *data;
  const ladder *ratio;
  arena shared;
  bool usual_coset;
} transform_run;

static void run_slab(const transform_run *whole, uint64_t slab, arena scratch, char *staging) {
  const transform *self = whole->self;
  const job *work = &self->base.work;
  const schedule *plan = whole->plan;
  uint64_t first = slab * plan->slab_columns, skipped = first * self->base.algebra.element_bytes;
  char *out = (char *)whole->data->out + skipped * work->out.column_stride;
  pass_run one = {.self = self,
                  .from = (const char *)whole->data->a + skipped * work->a.column_stride,
                  .columns = smaller(plan->slab_columns, work->columns - first),
                  .ratio = whole->ratio,
                  .usual_coset = whole->usual_coset};
  for (unsigned i = 0; i < plan->passes; i++) {
    one.pass = &plan->pass[i];
    one.to = plan->staging_bytes && i + 1 < plan->passes ? staging : out;
    uint64_t items = one.pass->sweeps ? pass_sweeps(&one) : pass_tiles(&one);
    range_task task = one.pass->sweeps ? run_sweeps : run_tiles;
    if (plan->slab_tasks) {
      task(&one, 0, items, scratch);
    } else {
      run_ranges(&self->base, whole->data, items, one.pass->tasks, task, &one);
    }
    one.from = one.to;
  }
}

static void run_slabs(const void *argument, uint64_t first, uint64_t end, arena scratch) {
  const transform_run *whole = argument;
  arena staging = whole->shared;
  if (whole->plan->slab_tasks) {
    staging = scratch;
    take_pass_scratch(whole->self, &staging);
  }
  for (uint64_t slab = first; slab < end; slab++) run_slab(whole, slab, scratch, (char *)staging.next);
}

static strip take_rungs(const transform *self, arena *from) {
  return strip_take(&self->base.algebra, from, self->bits + 2, 1);
}

static ladder build_ladder(const transform *self, strip rungs, element base) {
  const algebra *a = &self->base.algebra;
  if (self->base.work.kind == JOB_INVERSE) base = element_invert(a->field, base);
  return ladder_build(a, rungs, strip_spread_base(a, strip_at(a, rungs, self->bits + 1), &base), self->bits, false);
}

static void run_transform(const cpu_step *base, const job_data *data, arena workspace) {
  const transform *self = (const transform *)base;
  strip rungs = take_rungs(self, &workspace);
  transform_run whole = {self, &self->schedule[data->a == data->out], data, NULL, workspace, false};
  ladder ratio;
  if (data->ratio && base->work.kind != JOB_REORDER && !element_equal(data->ratio->part[0], (element){{1}})) {
    ratio = build_ladder(self, rungs, data->ratio->part[0]);
    whole.ratio = &ratio;
    whole.usual_coset = element_equal(data->ratio->part[0], base->work.field->generator);
  }
  run_ranges(base, data, divide_up(base->work.columns, whole.plan->slab_columns), whole.plan->slab_tasks, run_slabs,
             &whole);
}

static size_t small_root_vectors(const transform *self) {
  return divide_up(1ULL << smaller(self->bits, MAX_STAGES), 2ULL * self->base.algebra.lanes);
}

static size_t low_power_vectors(const transform *self) {
  return divide_up(1ULL << smaller(self->bits, LOW_POWER_BITS), self->base.algebra.lanes);
}

static void take_tables(transform *self, arena *from) {
  const algebra *a = &self->base.algebra;
  self->reversals = arena_take(from, sizeof(uint16_t) << (smaller(self->bits, MAX_STAGES) + 1));
  self->root.rungs = take_rungs(self, from);
  self->small_roots = strip_take(a, from, small_root_vectors(self) + 1, 1);
  self->low_powers = strip_take(a, from, low_power_vectors(self) + 1, 1);
  self->inverse_size = strip_take(a, from, 1, 1);
}

static void fill_tables(transform *self) {
  const job *work = &self->base.work;
  const algebra *a = &self->base.algebra;
  for (unsigned bits = 0; bits <= self->most_stages; bits++) {
    for (unsigned i = 0; i < 1U << bits; i++) self->reversals[(1U << bits) + i] = (uint16_t)reverse_bits(i, bits);
  }
  if (work->kind == JOB_INVERSE) {
    element inverse_size = element_invert(a->field, element_from_integer(a->field, work->rows));
    strip_spread_base(a, self->inverse_size, &inverse_size);
  }
  if (work->kind == JOB_REORDER || work->on_circle) return;
  self->root = build_ladder(self, self->root.rungs, work->root);
  power_table(a, self->low_powers, self->root, low_power_vectors(self));
  ladder from_order_four = {self->root.rungs, self->bits ? self->bits - 1 : 0, true};
  power_table(a, self->small_roots, from_order_four, divide_up(1ULL << self->most_stages, 2ULL * a->lanes));
}

static bool can_work_in_place(const job *work) {
  bool same_rows = work->rows == 1 || work->a.row_stride == work->out.row_stride;
  bool same_columns = work->columns == 1 || work->a.column_stride == work->out.column_stride;
  return same_rows && same_columns && (work->kind != JOB_FORWARD || work->input_rows == work->rows);
}

static void record_passes(transform *self, arena *from, bool measuring) {
  const job *work = &self->base.work;
  bool with_coset =
      work->kind == JOB_FORWARD && !work->on_circle && work->rows * work->columns <= MOST_RECORDED_COSET_ELEMENTS;
  ladder generator = {0};
  if (with_coset) generator.rungs = take_rungs(self, from);
  if (with_coset && !measuring) generator = build_ladder(self, generator.rungs, work->field->generator);
  for (schedule *plan = self->schedule; plan < self->schedule + 2; plan++) {
    if (plan->slab_columns != work->columns) continue;
    for (pass *p = plan->pass; p < plan->pass + plan->passes; p++) {
      p->recorded = record_tiles(self, p, NULL, from, measuring);
      if (with_coset) p->recorded_coset = record_tiles(self, p, &generator, from, measuring);
    }
  }
}

static bool plan_transform(cpu_step *base) {
  transform *self = (transform *)base;
  self->bits = ceil_log2(base->work.rows);
  self->backwards = base->work.on_circle && base->work.kind == JOB_INVERSE;
  if (base->work.on_circle && !acquire_circle_twiddles(base)) return false;
  arena tables = {0};
  take_tables(self, &tables);
  base->tables = arena_allocate(&tables);
  if (!base->tables) return false;
  take_tables(self, &tables);

  uint64_t tasks = 1;
  for (unsigned in_place = 0; in_place < 2; in_place++) {
    schedule *plan = &self->schedule[in_place];
    plan_schedule(self, plan, in_place && can_work_in_place(&base->work));
    tasks = larger(tasks, plan->slab_tasks);
    for (unsigned i = 0; i < plan->passes; i++) tasks = larger(tasks, plan->pass[i].tasks);
  }
  fill_tables(self);
  arena records = {0};
  record_passes(self, &records, true);
  if (records.next) {
    base->records = arena_allocate(&records);
    if (!base->records) return false;
    record_passes(self, &records, false);
  }

  arena scratch = {0}, shared[2] = {{0}};
  take_pass_scratch(self, &scratch);
  size_t own_staging = 0;
  for (unsigned in_place = 0; in_place < 2; in_place++) {
    const schedule *plan = &self->schedule[in_place];
    take_rungs(self, &shared[in_place]);
    arena_take(&shared[in_place], plan->slab_tasks ? 0 : plan->staging_bytes);
    if (plan->slab_tasks) own_staging = larger(own_staging, plan->staging_bytes);
  }
  arena_take(&scratch, own_staging);
  size_workspace(base, tasks, scratch.next, shared[0].next, shared[1].next);
  return true;
}

const step_kind transform_kind = {sizeof(transform), plan_transform, run_transform};
