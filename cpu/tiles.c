// Runs a pass of any layout, tile by tile: load, butterflies, store.
#include <string.h>

#include "cpu/runs.h"
#include "cpu/transform.h"

enum { MOST_RECORDED_TILES = 8, MOST_RECORDED_BYTES = 96 << 10 };

typedef struct cursor {
  uint64_t count[AXES], at[AXES], lines_left;
} cursor;

static cursor cursor_at(const pass_run *work, uint64_t line) {
  const pass *p = work->pass;
  cursor c = {.count = {p->folded ? 1 : work->columns, p->count[OFFSET], p->count[BLOCK]}};
  c.lines_left = c.count[COLUMN] * p->count[OFFSET] * p->count[BLOCK] - line;
  for (unsigned i = 0; i < AXES && line; i++) {
    c.at[p->order[i]] = line % c.count[p->order[i]];
    line /= c.count[p->order[i]];
  }
  return c;
}

// Not past the end of the fastest axis.
static void advance(const pass *p, cursor *c, uint64_t lines) {
  c->lines_left -= lines;
  c->at[p->order[0]] += lines;
  for (unsigned i = 0; i + 1 < AXES && c->at[p->order[i]] == c->count[p->order[i]]; i++) {
    c->at[p->order[i]] = 0;
    c->at[p->order[i + 1]]++;
  }
}

static void append_lines(const pass *p, const pass_side *side, const cursor *c, unsigned lines, size_t element_bytes,
                         bundle *to) {
  uint64_t start = c->at[COLUMN] * side->stride[COLUMN] + c->at[BLOCK] * side->stride[BLOCK];
  unsigned pieces = side->offset_reversed && p->order[0] == OFFSET ? lines : 1;
  for (unsigned i = 0; i < pieces; i++) {
    uint64_t offset = side->offset_reversed ? reverse_bits(c->at[OFFSET] + i, p->offset_bits) : c->at[OFFSET];
    bundle_append(to, element_bytes, start + offset * side->stride[OFFSET], side->stride[p->order[0]],
                  pieces > 1 ? 1 : lines);
  }
}

static void next_bundle(const pass_run *work, cursor *c, bundle *from, bundle *to, residues *residue) {
  const pass *p = work->pass;
  const algebra *a = &work->self->base.algebra;
  bundle_clear(from);
  bundle_clear(to);
  while (from->lanes < a->lanes && c->lines_left) {
    unsigned lines = (unsigned)smaller(a->lanes - from->lanes, c->count[p->order[0]] - c->at[p->order[0]]);
    uint64_t block = c->at[BLOCK], value = 0;
    for (unsigned i = 0; i < lines; i++, block++) {
      if (!i || p->order[0] == BLOCK) value = pass_residue(work, block);
      residue->of_lane[from->lanes + i] = value;
    }
    append_lines(p, &p->side[FROM], c, lines, a->element_bytes, from);
    if (!p->same_sides) append_lines(p, &p->side[TO], c, lines, a->element_bytes, to);
    advance(p, c, lines);
  }
  for (unsigned i = from->lanes; i < a->lanes; i++) residue->of_lane[i] = residue->of_lane[0];
}

// The row of short input that only some lines have. `row` is zero to start with.
static void load_ragged_row(const pass_run *work, cursor *c, strip row, strip spare) {
  const pass *p = work->pass;
  const job *whole = &work->self->base.work;
  const algebra *a = &work->self->base.algebra;
  bundle present;
  bundle_clear(&present);
  unsigned lanes = 0;
  for (; present.lanes < a->lanes && c->lines_left; advance(p, c, 1)) {
    uint64_t offset = p->reversed ? reverse_bits(c->at[OFFSET], p->offset_bits) : c->at[OFFSET];
    uint64_t index = offset < p->ragged_offsets ? p->whole_rows * p->count[OFFSET] + offset : 0;
    uint64_t position = whole->a.reversed ? reverse_bits(index, floor_log2(whole->input_rows)) : index;
    lanes |= (unsigned)(offset < p->ragged_offsets) << present.lanes;
    bundle_append(&present, a->element_bytes,
                  (position * whole->a.row_stride + c->at[COLUMN] * whole->a.column_stride) * a->element_bytes, 0, 1);
  }
  if (!lanes) return;
  a->kernels->load(a->modulus, &(tile){.bundles = &present, .bundle_count = 1, .rows = 1}, spare.data, work->from);
  a->kernels->copy_lanes(row.data, spare.data, lanes);
}

// A thread keeps its twiddles for as long as the residues stay the same.
typedef struct twiddle_state {
  twiddle_table table;
  residues residue;
  bool made;
} twiddle_state;

static bool lanes_vary(const algebra *a, const residues *residue) {
  return memcmp(residue->of_lane, residue->of_lane + 1, (a->lanes - 1) * sizeof(uint64_t)) != 0;
}

static twiddle_state no_twiddles(const pass_run *work, void *entries) {
  const transform *self = work->self;
  return (twiddle_state){
      .table = {entries, self->small_roots.data, work->pass->stages, false, is_unshifted(work), self->backwards}};
}

static void update_twiddles(const pass_run *work, const pass_scratch *own, twiddle_state *state,
                            const residues *residue) {
  const algebra *a = &work->self->base.algebra;
  if (state->made && !memcmp(&state->residue, residue, a->lanes * sizeof(uint64_t))) return;
  state->made = true;
  state->residue = *residue;
  state->table.varying = lanes_vary(a, residue);

  make_pass_twiddles(work, own, &state->table, residue, NULL);
  if (work->ratio && scales_output(work)) {
    extend_powers(a, first_scale(work, own, residue), row_ladder(work), (size_t)1 << work->pass->stages);
  }
}

uint64_t pass_tiles(const pass_run *work) {
  const pass *p = work->pass;
  return divide_up(work->columns * p->count[OFFSET] * p->count[BLOCK],
                   p->tile_bundles * work->self->base.algebra.lanes);
}

struct tile_lines {
  cursor start;
  tile source, destination;
  bundle from[MAX_TILE_BUNDLES], to[MAX_TILE_BUNDLES];
  residues residue[MAX_TILE_BUNDLES];
  twiddle_table twiddles[MAX_TILE_BUNDLES]; // if recorded
};

// Adds the other columns to a folded tile's first.
static tile_pattern unfold(const pass_run *work, const pass_side *side, bundle *columns) {
  const algebra *a = &work->self->base.algebra;
  for (size_t c = 1; c < work->columns; c++) {
    columns[c].lanes = columns->lanes;
    columns[c].starts = columns->starts;
    for (unsigned i = 0; i < a->lanes; i++) columns[c].offset[i] = columns->offset[i] + c * a->element_bytes;
  }
  uint64_t packed = work->columns * a->element_bytes;
  if (side->row_stride == packed) return PACKED;
  return side->stride[work->pass->order[0]] == packed && !side->offset_reversed && work->columns <= MAX_WOVEN
             ? WOVEN
             : ANY_PATTERN;
}

static void next_tile(const pass_run *work, cursor *next, tile_lines *lines) {
  const pass *p = work->pass;
  size_t rows = (size_t)1 << p->stages, count = 0;
  lines->start = *next;
  for (; count < (p->folded ? 1 : p->tile_bundles) && next->lines_left; count++) {
    next_bundle(work, next, &lines->from[count], &lines->to[count], &lines->residue[count]);
  }
  if (p->folded) count = work->columns;
  bundle *to = p->same_sides ? lines->from : lines->to;
  lines->source =
      (tile){lines->from, count, rows + 1, p->whole_rows, p->side[FROM].row_stride, p->side[FROM].slots, ANY_PATTERN};
  lines->destination = (tile){to, count, rows + 1, rows, p->side[TO].row_stride, p->side[TO].slots, ANY_PATTERN};
  if (!p->folded) return;
  lines->source.pattern = unfold(work, &p->side[FROM], lines->from);
  lines->destination.pattern = p->same_sides ? lines->source.pattern : unfold(work, &p->side[TO], to);
}

static bool has_coset_record(const pass_run *work) { return work->usual_coset && work->pass->recorded_coset; }

static void transform_tile(const pass_run *work, const pass_scratch *own, twiddle_state *twiddles,
                           const tile_lines *lines, const tile_lines *following) {
  const transform *self = work->self;
  const pass *p = work->pass;
  const algebra *a = &self->base.algebra;
  size_t rows = lines->destination.rows;
  unsigned input_bits = ceil_log2(p->whole_rows + (p->ragged_offsets != 0));
  size_t padding = ((size_t)1 << input_bits) - p->whole_rows;

  cursor ragged = lines->start;
  const twiddle_table *table = &twiddles->table;
  lookahead ahead[2] = {{0}};
  if (p->fetch_ahead && input_bits) {
    if (work->to != work->from) ahead[0] = tile_lookahead(a, &lines->destination, work->to);
    if (following) ahead[1] = tile_lookahead(a, &following->source, work->from);
    set_pace(ahead, 2, lines->source.bundle_count * rows / 2 * input_bits);
  }
  for (size_t b = 0; b < lines->source.bundle_count; b++) {
    strip x = strip_at(a, own->vectors, b * lines->source.pitch), absent = strip_at(a, x, p->whole_rows);
    if (padding) memset(absent.data, 0, padding * a->vector_bytes);
    if (p->ragged_offsets) load_ragged_row(work, &ragged, absent, own->spare);
    if (work->ratio ? has_coset_record(work) : p->recorded != NULL) {
      table = &lines->twiddles[p->folded ? 0 : b];
    } else if (!b || !p->folded) {
      update_twiddles(work, own, twiddles, &lines->residue[b]);
    }
    a->kernels->butterflies(a->modulus, table, x.data, p->stages - input_bits, ahead);
    if (scales_output(work)) {
      // Backwards, the last twiddle has scaled the second half.
      a->kernels->multiply(a->modulus, x.data, x.data, (work->ratio ? own->scales : self->inverse_size).data,
                           self->backwards ? rows / 2 : rows, !work->ratio);
    }
  }
}

static void run_tile(const pass_run *work, const pass_scratch *own, twiddle_state *twiddles, const tile_lines *lines,
                     const tile_lines *following) {
  const algebra *a = &work->self->base.algebra;
  a->kernels->load(a->modulus, &lines->source, own->vectors.data, work->from);
  if (work->self->base.work.kind != JOB_REORDER) transform_tile(work, own, twiddles, lines, following);
  a->kernels->store(a->modulus, &lines->destination, own->vectors.data, work->to, !scales_output(work));
}

void run_tiles(const void *argument, uint64_t first, uint64_t end, arena memory) {
  const pass_run *work = argument;
  const pass *p = work->pass;
  const pass_scratch own = take_pass_scratch(work->self, &memory);
  twiddle_state twiddles = no_twiddles(work, own.twiddles);
  const tile_lines *recorded = has_coset_record(work) ? p->recorded_coset : p->recorded;
  if (recorded) {
    for (uint64_t i = first; i < end; i++) run_tile(work, &own, &twiddles, &recorded[i], NULL);
    return;
  }
  cursor next = cursor_at(work, first * (p->folded ? 1 : p->tile_bundles) * work->self->base.algebra.lanes);
  tile_lines both[2];
  next_tile(work, &next, &both[first % 2]);
  for (uint64_t i = first; i < end; i++) {
    tile_lines *following = i + 1 < end ? &both[(i + 1) % 2] : NULL;
    if (following) next_tile(work, &next, following);
    run_tile(work, &own, &twiddles, &both[i % 2], following);
  }
}

static const tile_lines *write_records(const pass_run *work, arena *from, bool measuring) {
  const algebra *a = &work->self->base.algebra;
  const pass *p = work->pass;
  const uint64_t tiles = pass_tiles(work);
  tile_lines *all = arena_take(from, tiles * sizeof *all), unkept;
  pass_scratch own = {.shift = strip_take(a, from, 1, 1)};
  own.spare = strip_take(a, from, 1, 1);
  cursor next = cursor_at(work, 0);
  twiddle_state state = {0};
  for (uint64_t i = 0; i < tiles; i++) {
    tile_lines *lines = measuring ? &unkept : &all[i];
    next_tile(work, &next, lines);
    for (size_t b = 0; b < (p->folded ? 1 : lines->source.bundle_count); b++) {
      const residues *residue = &lines->residue[b];
      // A pass of one block has one table.
      if (p->block_bits || (!i && !b)) {
        state = no_twiddles(work, arena_take(from, a->kernels->table_bytes(p->stages, lanes_vary(a, residue))));
      }
      if (!measuring) update_twiddles(work, &own, &state, residue);
      lines->twiddles[b] = state.table;
    }
  }
  return all;
}

const tile_lines *record_tiles(const transform *self, const pass *p, const ladder *ratio, arena *from, bool measuring) {
  const pass_run work = {.self = self, .pass = p, .columns = self->base.work.columns, .ratio = ratio};
  if (p->sweeps || self->base.work.kind == JOB_REORDER || pass_tiles(&work) > MOST_RECORDED_TILES) return NULL;
  arena size = {0};
  write_records(&work, &size, true);
  return size.next <= MOST_RECORDED_BYTES ? write_records(&work, from, measuring) : NULL;
}
