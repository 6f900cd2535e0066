// What the host tells the kernel for small transforms.
//
// An element's position is its column above its index. A pass transforms one digit of the index, as in transform.h. A
// block's tile is that digit and one other run of the position's bits, the passengers.
#ifndef ZKPOLY_GPU_KERNELS_SMALL_TRANSFORM_H
#define ZKPOLY_GPU_KERNELS_SMALL_TRANSFORM_H

#include "gpu/kernels/transform.h"

// The kernel's geometry, by the bytes of an element and the variant. Only narrow fields have the heavy one.
#define SMALL_REGISTER_BITS(bytes, heavy) (TRANSFORM_IS_WIDE(bytes) ? 1 : 2 + (heavy))
#define SMALL_THREAD_BITS(bytes, heavy) (TRANSFORM_IS_WIDE(bytes) ? 7 : 8 + (heavy))
#define SMALL_TILE_BITS(bytes, heavy) (SMALL_REGISTER_BITS(bytes, heavy) + SMALL_THREAD_BITS(bytes, heavy))
// As TRANSFORM_PIECES, but with few enough that every twiddle can be stored.
#define SMALL_PIECES(bytes) (TRANSFORM_IS_WIDE(bytes) ? 2 : 1)

// Shared memory has a plane for each packet of an element. It is padded so that any run of a slot's bits that is long
// enough reaches every bank, and the offsets of a slot's bits add up to its own.
#define SMALL_PACKET_BYTES(bytes) (TRANSFORM_IS_WIDE(bytes) ? 16 : (bytes))
#define SMALL_BANK_BITS(bytes) (TRANSFORM_IS_WIDE(bytes) ? 3 : 6 - (bytes) / 4)
#define SMALL_OFFSET(bytes, slot) \
  (((slot) + ((slot) >> SMALL_BANK_BITS(bytes)) + ((slot) >> 2 * SMALL_BANK_BITS(bytes))) * SMALL_PACKET_BYTES(bytes))

enum { SMALL_MOST_REGISTER_BITS = 3, SMALL_MOST_TILE_BITS = 12, SMALL_MOST_PIECES = 2 };

// Where a pass reads or writes.
typedef struct small_side {
  char *base;
  uint64_t row_pitch, column_pitch, register_pitch[SMALL_MOST_REGISTER_BITS]; // in bytes
  uint32_t index_mask, last_index; // a masked index past the last reads as zero
  uint32_t reversed, reversal_shift;
  struct {
    uint32_t position, offset;
  } weights[SMALL_MOST_TILE_BITS]; // of each bit of a thread's number, and then of a register's
} small_side;

typedef struct small_run {
  uint32_t low, bits;
} small_run;

typedef struct small_transform_arguments {
  small_side source, target;
  const void *twiddles[SMALL_MOST_PIECES]; // each piece of the root's powers, in bit-reversed order
  small_run digit, passengers;
  uint32_t slot_low; // the digit's place in a slot: under the passengers if they change its twiddles, else over them
  uint32_t log_rows, positions;
  uint32_t is_first, is_scaled, opening_factors, closing_factors;
  field_constants field;
  uint32_t scale[KERNEL_MAX_WORDS]; // in Montgomery form
  transform_factor coset[2];
} small_transform_arguments;

typedef small_transform_arguments small_transform_light_arguments, small_transform_heavy_arguments;

#endif
