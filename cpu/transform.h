// A transform is a few passes over memory, each of which does several stages of butterflies on the highest bits of the
// index that are still untouched. Those bits number a pass's rows. The bits below them are its offset, the ones above
// its block, and with a column these name a line: a small transform of its own, which takes one lane of the vectors.
//
// Results come out with the index's bits reversed. So for an output in natural order, the data is kept reversed from
// the first store on. A reordering is a pass with no butterflies.
#ifndef ZKPOLY_CPU_TRANSFORM_H
#define ZKPOLY_CPU_TRANSFORM_H

#include "cpu/powers.h"
#include "cpu/step.h"

enum { FROM, TO };
enum { COLUMN, OFFSET, BLOCK, AXES };
enum { MAX_PASSES = 8, LOW_POWER_BITS = 8, MAX_TILE_BUNDLES = 16 };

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
  bool same_sides; // they put lines at the same offsets
  size_t tile_bundles;
  uint64_t tasks;
  bool fetch_ahead; // the data is too large to be in a near cache
  // Short input fills `whole_rows` rows, and the next for offsets below `ragged_offsets`.
  uint64_t whole_rows, ragged_offsets;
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
  size_t tile_vectors;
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
} pass_run;

uint64_t pass_tiles(const pass_run *work);
// A range_task over a pass_run's tiles.
void run_tiles(const void *argument, uint64_t first, uint64_t end, arena memory);

void plan_schedule(transform *self, schedule *plan, bool in_place);

#endif
