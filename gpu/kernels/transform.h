// What the host tells the transform kernel.
//
// Every element has a coordinate: its index in the low 32 bits and its column in the high 32. The index's bits are cut
// into digits from the top, and each pass transforms one digit, leaving its frequency there with the bits reversed. A
// block takes a tile: all coordinates that differ only in some chosen bits. Each step of a pass deals those bits out
// to threads and registers. Size, direction, order and layout are thus all choices of bits, made by the host.
#ifndef ZKPOLY_GPU_KERNELS_TRANSFORM_H
#define ZKPOLY_GPU_KERNELS_TRANSFORM_H

#include "gpu/kernels/constants.h"

// The kernel's geometry, by the bytes of an element.
#ifndef WIDE_RADIX
#define WIDE_RADIX 3
#define WIDE_THREADS 8
#define WIDE_BLOCKS 2
#define WIDE_PIECES 8
#endif
#define TRANSFORM_IS_WIDE(bytes) ((bytes) > 8)
#define TRANSFORM_REGISTER_BITS(bytes) ((bytes) <= 8 ? 5 : (bytes) == 32 ? WIDE_RADIX : 2)
#define TRANSFORM_THREAD_BITS(bytes) ((bytes) == 4 ? 9 : (bytes) == 32 ? WIDE_THREADS : 8)
#define TRANSFORM_BLOCKS(bytes) ((bytes) == 32 ? WIDE_BLOCKS : 2)
// How many multiples of a twiddle are stored: see Multiword::times_known.
#define TRANSFORM_FIXED_PIECES(bytes) (TRANSFORM_IS_WIDE(bytes) ? (bytes) / 4 : 1)
#define TRANSFORM_TABLE_PIECES(bytes) ((bytes) == 32 ? WIDE_PIECES : (bytes) == 48 ? 4 : 1)

enum {
  TRANSFORM_MOST_REGISTER_BITS = 5,
  TRANSFORM_MOST_THREAD_BITS = 9,
  TRANSFORM_MOST_STEPS = 7,
  POWER_TABLE_THREADS = 128,
  TRANSFORM_MAP_ENTRIES = 32 + 16 // a step's map has one for each lane, then one for each warp
};

// Where a pass reads or writes.
typedef struct transform_side {
  char *base;
  uint64_t row_pitch, column_pitch;              // in bytes
  int64_t advance[TRANSFORM_MOST_REGISTER_BITS]; // from one register's address to the next, by the next's lowest bit
  uint32_t register_index[TRANSFORM_MOST_REGISTER_BITS], register_column[TRANSFORM_MOST_REGISTER_BITS];
  uint32_t index_mask, last_index; // a masked index past the last reads as zero and is not written
  uint8_t reversed, reversal_shift;
} transform_side;

// Each element is multiplied by powers[(frequency * digit) >> exponent_shift & exponent_mask], where the frequency is
// its reversed index and the digit its shifted index, each under its mask. A zero mask gives 1.
typedef struct transform_factor {
  const void *powers; // in Montgomery form
  uint32_t frequency_mask, digit_mask, exponent_mask;
  uint8_t digit_shift, exponent_shift;
} transform_factor;

typedef struct transform_twist {
  transform_factor factors[4];
  uint32_t register_index[TRANSFORM_MOST_REGISTER_BITS];
  uint32_t unscale[2]; // the inverse of the product of the factors' first entries; not for wide fields
  uint8_t factor_count;
  uint8_t doubling; // each register bit weighs twice the one below
} transform_twist;

enum { SCOPE_NONE, SCOPE_WARP, SCOPE_BLOCK };

// In order, and each if asked for: an exchange with the step before, a twist or else twiddles, butterflies.
typedef struct transform_step {
  const void *twiddles;
  // What each thread bit adds to the slot in shared memory, before and after the exchange.
  uint16_t write_slot[TRANSFORM_MOST_THREAD_BITS], read_slot[TRANSFORM_MOST_THREAD_BITS];
  uint16_t twiddle_thread_bits; // those that choose a thread's record of twiddles
  uint8_t thread_bit[TRANSFORM_MOST_THREAD_BITS];
  uint8_t wait_to_write, wait_to_read; // scopes; there is no exchange without the second
  uint8_t permute_write, permute_read; // see Rounds<Goldilocks>
  uint8_t has_twist, twist;            // which of the pass's
  uint8_t stages;                      // on that many of the top register bits
} transform_step;

typedef struct transform_pass {
  transform_side source, target;
  transform_twist twists[2];
  transform_step steps[TRANSFORM_MOST_STEPS];
  uint8_t outer_bit[32]; // the coordinate bit for each bit of a tile's number
  uint8_t step_count;
  uint8_t is_first, is_last; // whether the source, and the target, hold the caller's values
  uint8_t evict;             // nothing will read the target soon
} transform_pass;

// Tiles come in groups of 2^group_bits. A launch may fuse two passes, so that the second finds its input in L2: it
// trails by `lag` groups, and a group of the second needs only the same group of the first.
typedef struct transform_arguments {
  field_constants field;
  union {
    uint32_t roots[192];                // the butterflies' twiddles, from the second on
    uint32_t register_offset[2][2][32]; // Goldilocks: by pass, for a permuted write and read
  };
  transform_pass passes[2];
  uint32_t *counters; // zeroed: the next ticket, then each group's finished tiles; null for a single pass
  uint32_t tiles, groups, lag;
  uint32_t last_column, column_groups; // groups go through the columns first
  uint32_t maps_offset;                // in shared memory, after the slots
  uint8_t group_bits, column_shift, log_rows;
} transform_arguments;

// Entry i of each table is scale * base^(i 2^shift).
typedef struct power_table_arguments {
  field_constants field;
  void *table; // the two, one after the other
  uint32_t entries[2], shift[2];
  uint32_t grid_bits;               // if not 0, i stands for the product of that many of its low bits and the rest
  uint32_t scale[KERNEL_MAX_WORDS]; // of the first table only; this and the rest are in Montgomery form
  uint32_t squares[32][KERNEL_MAX_WORDS]; // base^(2^k)
} power_table_arguments;

#endif
