// Butterflies for elements of one lane that lie side by side in the caller's memory and share their twiddles. The first
// round reads that memory and the last writes it, so no time goes on loads and stores alone. In between, the rows are
// packed in scratch memory, and a round runs on through neighbouring rows without wasting lanes at their ends.

// One round over some blocks.
typedef struct sweep_round {
  const sweep *whole;
  unsigned stage;
  size_t first, blocks, size; // in rows
  bool reads, writes;         // the caller's memory
} sweep_round;

// Where the vectors of one side of a round are.
typedef struct sweep_place {
  char *memory;
  size_t row_mask, row_stride;
  const uint16_t *slots;
  const uint64_t *pieces; // null if they follow one another
} sweep_place;

INLINE size_t row_offset(const sweep_place *place, size_t row) {
  row &= place->row_mask;
  return (place->slots ? place->slots[row] : row) * place->row_stride;
}

INLINE size_t row_bytes(const sweep *whole) { return whole->piece_count * whole->width * sizeof(lane); }

INLINE sweep_place place_of(const sweep *whole, const sweep_side *side, bool outside, size_t rows) {
  if (outside) return (sweep_place){side->memory, rows - 1, side->row_stride, side->slots, side->pieces};
  return (sweep_place){whole->scratch, ((size_t)1 << whole->input_bits) - 1, row_bytes(whole), NULL, NULL};
}

// What stays the same through a round. Offsets are those of a block's 2^stages rows.
typedef struct sweep_run {
  size_t from[2 * GROUP], to[2 * GROUP];
  size_t plane; // from one plane of scratch memory to the next
  const twiddle_table *table;
  const vector *row_scales;
  bool reads, writes, unshifted, admits, scales, reduces, backwards;
} sweep_run;

// Where a step works: its first row, and which lanes exist.
typedef struct sweep_spot {
  const char *from;
  char *to;
  size_t row;
  bool masked;
  mask where;
} sweep_spot;

INLINE vector read_spot(sweep_spot spot, size_t offset) {
  return spot.masked ? (vector)load_where(spot.where, spot.from + offset, (halves){0})
                     : read_vector(spot.from + offset);
}

INLINE void write_spot(sweep_spot spot, size_t offset, vector x) {
  if (spot.masked) {
    store_where(spot.where, spot.to + offset, (halves)x);
  } else {
    memcpy(spot.to + offset, &x, sizeof x);
  }
}

INLINE void write_results(const modulus *m, const sweep_run *run, sweep_spot spot, vector *v, unsigned count,
                          unsigned width) {
  if (run->row_scales) {
    EACH (i) v[i] = multiply(m, v[i], spread_lane(run->row_scales, spot.row + i / width));
  } else if (run->reduces) {
    EACH (i) v[i] = reduce(m, v[i]);
  }
  EACH (i) write_spot(spot, run->to[i / width] + i % width * sizeof(vector), v[i]);
}

#ifdef LEVEL_IFMA
#include "cpu/kernels/sweep_step_gaussian.h"
#else
#include "cpu/kernels/sweep_step.h"
#endif

INLINE void sweep_along(const modulus *m, const sweep_run *run, const sweep_twiddles *own, sweep_spot spot,
                        size_t bytes, unsigned stages, lookahead *ahead) {
  const unsigned width = sweep_width(stages);
  const char *end = spot.from + bytes;
  for (; spot.from + width * sizeof(vector) <= end;
       spot.from += width * sizeof(vector), spot.to += width * sizeof(vector)) {
    if (ahead) fetch_ahead(ahead + !ahead->lines, width * stages << (stages - 1));
    sweep_step(m, run, own, spot, stages, width);
  }
  for (spot.masked = true; spot.from < end; spot.from += sizeof(vector), spot.to += sizeof(vector)) {
    if (ahead) fetch_ahead(ahead + !ahead->lines, stages << (stages - 1));
    spot.where = mask_of((1U << smaller((size_t)(end - spot.from), sizeof(vector)) / 4) - 1);
    sweep_step(m, run, own, spot, stages, 1);
  }
}

INLINE void sweep_blocks(const modulus *shared, const sweep_round *part, unsigned stages, bool reads, bool writes,
                         bool backwards) {
  const modulus m = *shared;
  const sweep *whole = part->whole;
  const sweep_place from = place_of(whole, &whole->from, reads, (size_t)1 << whole->input_bits);
  const sweep_place to = place_of(whole, &whole->to, writes, (size_t)1 << whole->table->stages);
  const size_t stride = part->size >> stages, piece_bytes = whole->width * sizeof(lane);
  // Pieces, and then rows, that follow one another on both sides make one run.
  const size_t pieces = from.pieces || to.pieces ? whole->piece_count : 1;
  size_t rows = stride, bytes = piece_bytes * (pieces > 1 ? 1 : whole->piece_count);
  if (pieces == 1 && !from.slots && !to.slots && from.row_stride == bytes && to.row_stride == bytes) {
    bytes *= rows;
    rows = 1;
  }
  sweep_run run = {.plane = round_up(row_bytes(whole) << whole->input_bits, sizeof(vector)) + SWEEP_PADDING,
                   .table = whole->table,
                   .row_scales = writes ? whole->row_scales : NULL,
                   .reads = reads,
                   .writes = writes,
                   .unshifted = reads && whole->table->unshifted && !part->stage,
                   .admits = reads && whole->first,
                   .scales = (backwards ? writes : reads) && whole->scale,
                   .reduces = writes && whole->last,
                   .backwards = backwards};
  UNROLLED for (unsigned i = 0, count = 1U << stages; i < count; i++) {
    run.from[i] = row_offset(&from, i * stride);
    run.to[i] = row_offset(&to, i * stride);
  }
  begin_round(&run, stages);
  lookahead *ahead = whole->ahead[0].lines | whole->ahead[1].lines ? whole->ahead : NULL;
  for (size_t block = part->first; block < part->first + part->blocks; block++) {
    sweep_twiddles own;
    begin_block(&m, &run, &own, part->stage, block, stages);
    for (size_t row = block * part->size; row < block * part->size + rows; row++) {
      for (size_t i = 0; i < pieces; i++) {
        sweep_spot spot = {
            .from = from.memory + row_offset(&from, row) + (from.pieces ? from.pieces[i] : i * piece_bytes),
            .to = to.memory + row_offset(&to, row) + (to.pieces ? to.pieces[i] : i * piece_bytes),
            .row = row};
        sweep_along(&m, &run, &own, spot, bytes, stages, ahead);
      }
    }
  }
}

// The longest rounds do most of the work, and get a copy for each of their usual places.
OUTLINE void sweep_first(const modulus *m, const sweep_round *part) {
  IN_DIRECTION(part->whole->table, sweep_blocks(m, part, SWEEP_STAGES, true, false, backwards));
}
OUTLINE void sweep_inner(const modulus *m, const sweep_round *part) {
  IN_DIRECTION(part->whole->table, sweep_blocks(m, part, SWEEP_STAGES, false, false, backwards));
}
OUTLINE void sweep_last(const modulus *m, const sweep_round *part) {
  IN_DIRECTION(part->whole->table, sweep_blocks(m, part, SWEEP_STAGES, false, true, backwards));
}

OUTLINE void sweep_other(const modulus *m, const sweep_round *part, unsigned stages) {
  if (stages == 1) IN_DIRECTION(part->whole->table, sweep_blocks(m, part, 1, part->reads, part->writes, backwards));
  if (stages == 2) IN_DIRECTION(part->whole->table, sweep_blocks(m, part, 2, part->reads, part->writes, backwards));
}

static void sweep_one_round(const modulus *m, const sweep_round *part, unsigned stages) {
  if (stages < SWEEP_STAGES || (part->reads && part->writes)) {
    sweep_other(m, part, stages);
  } else if (part->reads) {
    sweep_first(m, part);
  } else {
    (part->writes ? sweep_last : sweep_inner)(m, part);
  }
}

static void sweep_stages(const modulus *m, sweep_round part) {
  while (part.size > 1) {
    if (part.blocks > 1 && part.blocks * part.size * row_bytes(part.whole) * SWEEP_PLANES > FIRST_LEVEL_BYTES) {
      part.blocks /= 2;
      sweep_stages(m, part);
      part.first += part.blocks;
      continue;
    }
    unsigned left = part.whole->table->stages - part.stage;
    unsigned stages = (unsigned)divide_up(left, divide_up(left, SWEEP_STAGES));
    const bool top = left == part.whole->input_bits, backwards = CIRCLE && part.whole->table->backwards;
    if (stages == 3 && left == 3 && top) stages = 2;
    part.reads = backwards ? stages == left : top;
    part.writes = backwards ? top : stages == left;
    sweep_round next = {part.whole, part.stage + stages, part.first << stages, part.blocks << stages,
                        .size = part.size >> stages};
    if (backwards) sweep_stages(m, next);
    sweep_one_round(m, &part, stages);
    if (backwards) return;
    part = next;
  }
}

static void run_sweep(const void *m, const sweep *whole) {
  unsigned skipped = whole->table->stages - whole->input_bits;
  for (size_t block = 0; block < (size_t)1 << skipped; block++) {
    sweep_stages(m, (sweep_round){whole, skipped, block, 1, .size = (size_t)1 << whole->input_bits});
  }
}
