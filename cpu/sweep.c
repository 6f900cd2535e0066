// Runs a pass whose lines lie side by side in memory, so that kernels can work there directly. A tile has some pieces
// in each row, all of one block. A piece is some columns at one offset, or runs on through offsets where nothing is
// between.
#include "cpu/transform.h"

enum { MAX_PIECES = 64 };

typedef struct geometry {
  uint64_t length, offsets; // a block's rows each have `offsets` stretches of `length` elements
  uint64_t width, pieces;   // of a whole tile
  uint64_t cuts, groups;    // how many tiles there are along a stretch, and across the offsets
  uint64_t skew;            // cuts come this many elements early, to fall between cache lines
  uint64_t columns;         // if they are apart, else 1
} geometry;

static geometry geometry_of(const pass_run *work) {
  const pass *p = work->pass;
  const algebra *a = &work->self->base.algebra;
  bool apart = p->order[0] == OFFSET;
  geometry g = {.length = apart ? 1 : work->columns, .offsets = p->count[OFFSET], .columns = apart ? work->columns : 1};
  uint64_t stretch = g.length * a->element_bytes;
  if (!p->side[FROM].offset_reversed && !p->side[TO].offset_reversed && p->side[FROM].stride[OFFSET] == stretch &&
      p->side[TO].stride[OFFSET] == stretch) {
    g.length *= g.offsets;
    g.offsets = 1;
  }
  g.cuts = divide_up(g.length, p->tile_bundles * a->lanes);
  g.width = larger(g.cuts > 1 ? round_up(divide_up(g.length, g.cuts), a->lanes) : g.length, 1);
  g.cuts = divide_up(g.length, g.width);
  if (g.cuts > 2 && g.width * a->element_bytes >= CACHE_LINE)
    g.skew = (uintptr_t)work->to % CACHE_LINE / a->element_bytes;
  uint64_t fitting = 1ULL << floor_log2(p->tile_bundles * a->lanes / g.width);
  g.pieces = g.cuts > 1 ? 1 : larger(smaller(smaller(g.offsets, MAX_PIECES), fitting), 1);
  g.groups = g.offsets / g.pieces;
  return g;
}

uint64_t pass_sweeps(const pass_run *work) {
  geometry g = geometry_of(work);
  return g.cuts * g.groups * work->pass->count[BLOCK] * g.columns;
}

typedef struct place {
  uint64_t cut, group, block, column;
} place;

static place following(const pass *p, const geometry *g, place at) {
  if (++at.cut < g->cuts) return at;
  at.cut = 0;
  if (++at.group < g->groups) return at;
  at.group = 0;
  if (++at.block < p->count[BLOCK]) return at;
  return (place){.column = at.column + 1};
}

static uint64_t cut_start(const geometry *g, uint64_t cut) {
  if (cut == g->cuts) return g->length;
  return cut ? cut * g->width - g->skew : 0;
}

static uint64_t offset_bytes(const pass *p, const pass_side *side, uint64_t offset) {
  return (side->offset_reversed ? reverse_bits(offset, p->offset_bits) : offset) * side->stride[OFFSET];
}

// `pieces` gets the offsets of the pieces from the first, which are the same in every tile.
static sweep_side side_of(const pass_run *work, const geometry *g, const pass_side *side, uint64_t *pieces) {
  bool joined = true;
  for (uint64_t i = 0; i < g->pieces; i++) {
    pieces[i] = offset_bytes(work->pass, side, i);
    joined &= pieces[i] == i * g->width * work->self->base.algebra.element_bytes;
  }
  return (sweep_side){.row_stride = side->row_stride, .slots = side->slots, .pieces = joined ? NULL : pieces};
}

static char *tile_memory(const pass_run *work, const geometry *g, unsigned which, place at) {
  const pass_side *side = &work->pass->side[which];
  return (which == FROM ? (char *)work->from : work->to) +
         cut_start(g, at.cut) * work->self->base.algebra.element_bytes +
         offset_bytes(work->pass, side, at.group * g->pieces) + at.block * side->stride[BLOCK] +
         at.column * side->stride[COLUMN];
}

static lookahead sweep_lookahead(const pass_run *work, const geometry *g, const sweep_side *side, char *memory,
                                 uint64_t rows) {
  uint64_t bytes = g->width * work->self->base.algebra.element_bytes;
  if (!side->pieces) return lookahead_of(memory, g->pieces * bytes, side->row_stride, rows);
  // In reversed order the pieces are evenly spaced, and the one halfway through is the nearest.
  uint64_t spacing = smaller(side->pieces[1], side->pieces[g->pieces / 2]);
  if (side->row_stride == bytes) return lookahead_of(memory, rows * bytes, spacing, g->pieces);
  if (spacing < 2 * bytes) return lookahead_of(memory, g->pieces * spacing, side->row_stride, rows);
  return g->pieces * spacing == side->row_stride ? lookahead_of(memory, bytes, spacing, g->pieces * rows)
                                                 : (lookahead){0};
}

static void make_block_twiddles(const pass_run *work, const pass_scratch *own, const sweep *task, uint64_t block) {
  const algebra *a = &work->self->base.algebra;
  residues residue;
  residue.of_lane[0] = pass_residue(work, block);
  for (unsigned i = 1; i < a->lanes; i++) residue.of_lane[i] = residue.of_lane[0];
  make_pass_twiddles(work, own, task->table, &residue, task->scale ? first_scale(work, own, &residue).data : NULL);
}

void run_sweeps(const void *argument, uint64_t first, uint64_t end, arena memory) {
  const pass_run *work = argument;
  const pass *p = work->pass;
  const algebra *a = &work->self->base.algebra;
  const pass_scratch own = take_pass_scratch(work->self, &memory);
  const geometry g = geometry_of(work);
  uint64_t rows = 1ULL << p->stages, from_pieces[MAX_PIECES], to_pieces[MAX_PIECES];
  const twiddle_table table = {
      own.twiddles,         work->self->small_roots.data, p->stages, false, is_unshifted(work) && !scales_output(work),
      work->self->backwards};
  sweep task = {.table = &table,
                .from = side_of(work, &g, &p->side[FROM], from_pieces),
                .to = side_of(work, &g, &p->side[TO], to_pieces),
                .piece_count = g.pieces,
                .input_bits = floor_log2(p->whole_rows),
                .first = p->first,
                .last = p->last,
                .scale = scales_output(work),
                .scratch = own.vectors.data,
                .ahead = (lookahead[2]){{0}}};
  if (task.scale && work->ratio) {
    task.row_scales = power_table(a, strip_at(a, own.scales, 1), row_ladder(work), divide_up(rows, a->lanes)).data;
  }
  place at = {0};
  if (first) {
    uint64_t per_block = g.cuts * g.groups;
    at = (place){first % g.cuts, first / g.cuts % g.groups, first / per_block % p->count[BLOCK],
                 first / per_block / p->count[BLOCK]};
  }
  for (uint64_t i = first, known = UINT64_MAX; i < end; i++) {
    place next = following(p, &g, at);
    if (at.block != known) make_block_twiddles(work, &own, &task, known = at.block);
    task.from.memory = tile_memory(work, &g, FROM, at);
    task.to.memory = tile_memory(work, &g, TO, at);
    task.width = cut_start(&g, at.cut + 1) - cut_start(&g, at.cut);
    if (p->fetch_ahead) {
      task.ahead[0] = task.ahead[1] = (lookahead){0};
      if (work->to != work->from) task.ahead[0] = sweep_lookahead(work, &g, &task.to, task.to.memory, rows);
      if (i + 1 < end)
        task.ahead[1] = sweep_lookahead(work, &g, &task.from, tile_memory(work, &g, FROM, next), p->whole_rows);
      set_pace(task.ahead, 2, divide_up(g.pieces * task.width * rows, 2 * a->lanes) * task.input_bits);
    }
    a->kernels->sweep(a->modulus, &task);
    at = next;
  }
}
