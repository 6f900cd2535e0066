// The inner loops, compiled once for each width of field and each instruction set. They work on arrays of vectors. A
// vector holds one element in each lane, in a layout that only its kernels know.
//
// A reduced value is below p. A loose one is only congruent to the element: it comes from `load` or `butterflies`.
// Products are divided by R = 2^radix_bits. So a multiplier is held as x R, and the other operand keeps its form.
#ifndef ZKPOLY_CPU_KERNELS_KERNELS_H
#define ZKPOLY_CPU_KERNELS_KERNELS_H

#include <stddef.h>

#include "fields/field.h"

enum {
  MAX_LANES = 16,
  MAX_WOVEN = 8,
  SWEEP_PADDING = 2048 + 64, // bytes between planes, so that they use different sets of the cache
  MAX_STAGES = 12,           // of one call to `butterflies`
  MAX_DOT_TERMS = 256,       // of one call to `dot`
  CRAMPED_STAGES = 7,
  CRAMPED_DOT_TERMS = 128
};

// Where the lanes of one vector are in memory.
typedef struct bundle {
  unsigned lanes;  // in use; the others load as zero and are not stored
  unsigned starts; // a bit for each lane that does not directly follow the one before it
  uint64_t offset[MAX_LANES];
} bundle;

// Hints that a tile's bundles are full and that each is one element after the one before, with no gaps.
typedef enum tile_pattern {
  ANY_PATTERN,
  WOVEN, // the next lane follows the last bundle, and there are from 2 to MAX_WOVEN bundles
  PACKED // the next row follows it
} tile_pattern;

// Bundles, each repeated over rows. Row r of bundle b is vector b * pitch + slot, where the slot is r or slots[r].
// Offsets and strides in memory are in bytes.
typedef struct tile {
  const bundle *bundles;
  size_t bundle_count, pitch, rows;
  uint64_t row_stride;
  const uint16_t *slots;
  tile_pattern pattern;
} tile;

// An array of vectors for each part of an element, `pitch` bytes apart.
typedef struct strip {
  char *data;
  size_t pitch;
  unsigned degree;
} strip;

// An extension's product: each group sums some products of parts, and adds multiples of the sum to the result's parts.
typedef struct product_rule {
  unsigned groups;
  struct {
    uint16_t pairs_end, shares_end;
  } group[ZKPOLY_MAX_DEGREE * ZKPOLY_MAX_DEGREE];
  struct {
    uint8_t left, right;
  } pair[ZKPOLY_MAX_DEGREE * ZKPOLY_MAX_DEGREE];
  struct {
    uint8_t part;
    bool scaled; // by the next of the scales
  } share[ZKPOLY_MAX_DEGREE * ZKPOLY_MAX_DEGREE * ZKPOLY_MAX_DEGREE];
  const void *scales;
  bool binomial; // the basis is the powers of x, and x^degree is the first scale
} product_rule;

// What `butterflies` multiplies by: one twiddle for each block of each stage, or with `varying` one for each lane.
typedef struct twiddle_table {
  void *entries;
  const void *roots; // with w of order 2^stages, lane s is w to the power of s with its stages - 1 bits reversed
  unsigned stages;
  bool varying;
  bool unshifted; // z is 1 and there is no scale, so the first block of each stage needs no product
  bool backwards; // for the circle: the stages go from the last, and each undoes one whose twiddles are the inverses
} twiddle_table;

// Runs of memory that will be needed soon. Kernels ask for a few cache lines at every step, so that main memory works
// while they compute.
typedef struct lookahead {
  uintptr_t next, run_end;
  uint64_t run_bytes, stride, lines; // `lines` are left
  uint64_t pace;                     // lines for each 256 butterflies or terms
} lookahead;

// Row r starts at row_stride times r or slots[r].
typedef struct sweep_side {
  char *memory;
  uint64_t row_stride;
  const uint16_t *slots;
  const uint64_t *pieces; // their offsets in a row; null if they follow one another
} sweep_side;

// Butterflies from memory to memory, on rows of `piece_count` pieces of `width` elements, with one twiddle for a block.
typedef struct sweep {
  const twiddle_table *table;
  sweep_side from, to;
  size_t piece_count, width;
  unsigned input_bits;    // `from` has 2^input_bits rows, two at least, and the rest count as zero
  bool first, last;       // the input may be any bit pattern; the output is to be reduced. Otherwise they are loose.
  bool scale;             // by what the table was made with
  const void *row_scales; // null, or a last multiplier for each row, lane after lane
  void *scratch;          // for each plane, as large as the input and SWEEP_PADDING
  lookahead *ahead;       // two
} sweep;

// For each part of b, the sum of a[i] b[i], where b is reduced and `a` is as loaded. Kernels that can sweep also
// take whole vectors where they lie in memory.
typedef struct dot_task {
  strip out, b;
  const void *a;
  size_t terms, stride; // in bytes; that of an array, unless `a` is in the caller's memory
  bool by_lane;         // b[i] is the i-th of b's lanes
  lookahead *ahead;
} dot_task;

typedef struct kernels {
  unsigned lanes, radix_bits;
  unsigned roomy_bits;                 // if not 0, a longer prime leaves loose values room for only the CRAMPED limits
  unsigned sweep_stages, sweep_planes; // of a round, and of scratch memory
  unsigned product_picoseconds;        // roughly, for one vector; decides how many threads a job is worth
  size_t vector_bytes, modulus_bytes;
  size_t (*table_bytes)(unsigned stages, bool varying); // of a twiddle_table's entries

  // The other functions take what this writes.
  void (*prepare)(void *modulus, const field *f);
  // Puts the integer x in every lane.
  void (*spread)(void *out, const element *x);
  void (*load)(const void *modulus, const tile *shape, void *vectors, const char *memory);
  // Reduces the vectors first if they are loose, and may overwrite them.
  void (*store)(const void *modulus, const tile *shape, void *vectors, char *memory, bool loose);
  void (*reduce)(const void *modulus, void *vectors, size_t count);

  // These take and give reduced values, but a product's `a` may be loose. `out` may be an input. With `repeat`, one
  // vector of b serves for all.
  void (*add)(const void *modulus, void *out, const void *a, const void *b, size_t count);
  void (*subtract)(const void *modulus, void *out, const void *a, const void *b, size_t count);
  void (*multiply)(const void *modulus, void *out, const void *a, const void *b, size_t count, bool repeat);
  void (*multiply_extended)(const void *modulus, const product_rule *rule, const strip *out, const strip *a,
                            const strip *b, size_t count, bool repeat);
  // Lanes are counted through the array.
  void (*pick_lanes)(void *out, const void *from, const uint64_t *indices);
  // Masks have a bit for each lane.
  void (*copy_lanes)(void *out, const void *from, unsigned mask);
  unsigned (*zero_lanes)(const void *reduced);

  // The scale may be null, and is only for a sweep.
  void (*make_twiddles)(const void *modulus, const twiddle_table *table, const void *z, const void *scale);
  // Null except for 31-bit fields. Each lane takes the twiddles below its node of the tree, and the scale is node 0.
  void (*copy_twiddles)(const void *modulus, const twiddle_table *table, const void *tree, const uint64_t *nodes);
  // Takes a polynomial's coefficients to its values at z w^t, with t in bit-reversed order. Only the first
  // 2^(stages - skipped) coefficients are read, and the rest count as zero.
  void (*butterflies)(const void *modulus, const twiddle_table *table, void *vectors, unsigned skipped,
                      lookahead ahead[2]);

  // Null unless an element is one lane.
  void (*sweep)(const void *modulus, const sweep *task);

  void (*dot)(const void *modulus, const dot_task *task);
} kernels;

#endif
