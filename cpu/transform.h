// A transform is a few passes over memory, each of which does several stages of butterflies on the highest bits of the
// index that are still untouched. Those bits number a pass's rows. The bits below them are its offset, the ones above
// its block, and with a column these name a line: a small transform of its own, which takes one lane of the vectors.
//
// Results come out with the index's bits reversed. So for an output in natural order, the data is kept reversed from
// the first store on. A reordering is a pass with no butterflies.
//
// The circle FFT differs only in its twiddles. Its inverse runs backwards: the last pass first, and so the stages.
#ifndef ZKPOLY_CPU_TRANSFORM_H
#define ZKPOLY_CPU_TRANSFORM_H

#include "cpu/lookahead.h"
#include "cpu/powers.h"
#include "cpu/step.h"

enum { FROM, TO };
enum { COLUMN, OFFSET, BLOCK, AXES };
enum { MAX_PASSES = 8, LOW_POWER_BITS = 8, MAX_TILE_BUNDLES = 16 };

typedef struct tile_lines tile_lines;

// How a pass addresses its source or its destination. Strides are in bytes.
typedef struct pass_side {
  uint64_t row_stride, stride[AXES];
  const uint16_t *slots; // where rows are bit-reversed
  bool offset_reversed;  // against the order in which lines are counted
} pass_side;

typedef struct pass {
  unsigned stages, block_bits, offset_bits;
  uint64_t count[AXES];
  unsigned order[AXES]; // in which the axes count lines, from the fastest
  bool reversed;        // offsets and blocks are counted with their bits reversed
  pass_side side[2];
  bool same_sides;  // they put lines at the same offsets
  bool first, last; // to run
  bool sweeps;
  bool folded;         // few packed columns take no lanes: a tile has a bundle for each, and they share their twiddles
  size_t tile_bundles; // how many vectors a tile's row fills
  uint64_t tasks;
  bool fetch_ahead; // the data is too large to be in a near cache
  // Short input fills `whole_rows` rows, and the next for offsets below `ragged_offsets`.
  uint64_t whole_rows, ragged_offsets;
  // Null, or every tile of a small pass, worked out when planning: with no ratio, and with the field's generator.
  const tile_lines *recorded, *recorded_coset;
} pass;

// Columns go through all passes in slabs. A staged schedule keeps a slab in the workspace between passes.
typedef struct schedule {
  uint64_t slab_columns;
  uint64_t slab_tasks; // if not 0, a thread takes whole slabs; otherwise threads share each pass
  size_t staging_bytes;
  unsigned passes;
  pass pass[MAX_PASSES];
} schedule;

typedef struct transform {
  cpu_step base;
  unsigned bits, most_stages;
  bool backwards;
  size_t tile_vectors, twiddle_bytes;
  schedule schedule[2]; // out of place, in place
  uint16_t *reversals;  // those of k bits start at 2^k
  ladder root;          // inverted for an inverse transform
  strip low_powers;     // of the root, for exponents of up to LOW_POWER_BITS
  strip small_roots, inverse_size;
} transform;

// What a thread needs for a pass.
typedef struct pass_scratch {
  strip vectors, scales, shift, spare;
  void *twiddles;
} pass_scratch;

pass_scratch take_pass_scratch(const transform *self, arena *from);

// One pass over one slab.
typedef struct pass_run {
  const transform *self;
  const pass *pass;
  const char *from;
  char *to;
  uint64_t columns;
  const ladder *ratio; // null for 1; inverted for an inverse transform
  bool usual_coset;    // the ratio is the field's generator
} pass_run;

static inline bool scales_output(const pass_run *work) {
  return work->self->base.work.kind == JOB_INVERSE && work->pass->last;
}

static inline bool is_unshifted(const pass_run *work) {
  const job *whole = &work->self->base.work;
  return !whole->on_circle && !work->pass->block_bits && (!work->ratio || whole->kind == JOB_INVERSE);
}

static inline uint64_t pass_residue(const pass_run *work, uint64_t block) {
  const pass *p = work->pass;
  if (p->reversed || work->self->base.work.kind == JOB_REORDER) return block;
  if (p->block_bits > work->self->most_stages) return reverse_bits(block, p->block_bits);
  return work->self->reversals[p->count[BLOCK] + block];
}

// Lanes that are not in use repeat the first.
typedef struct residues {
  uint64_t of_lane[MAX_LANES];
} residues;

void make_pass_twiddles(const pass_run *work, const pass_scratch *own, const twiddle_table *table,
                        const residues *residue, const void *scale);
// What an inverse transform scales row 0 by, which is in the first of `own->scales` if there is a ratio. The ladder
// gives each row's further factor.
strip first_scale(const pass_run *work, const pass_scratch *own, const residues *residue);
ladder row_ladder(const pass_run *work);

// The two ways to run a pass: how many items a pass_run has, and a range_task over them.
uint64_t pass_tiles(const pass_run *work);
void run_tiles(const void *argument, uint64_t first, uint64_t end, arena memory);
uint64_t pass_sweeps(const pass_run *work);
void run_sweeps(const void *argument, uint64_t first, uint64_t end, arena memory);

// Records the pass if it is small enough. Its one slab has all the columns. The ratio may be null.
const tile_lines *record_tiles(const transform *self, const pass *p, const ladder *ratio, arena *from, bool measuring);

void plan_schedule(transform *self, schedule *plan, bool in_place);

#endif
