// Sets of coordinate bits, as kernels/transform.h defines them, and how far each bit moves in a buffer.
#ifndef ZKPOLY_GPU_COORDINATES_H
#define ZKPOLY_GPU_COORDINATES_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t bit_set;

enum { FIRST_COLUMN_BIT = 32, COORDINATE_BITS = 64, SECTOR_BYTES = 32, LINE_BYTES = 128 };

static inline bit_set only_bit(unsigned bit) { return UINT64_C(1) << bit; }
static inline bit_set bit_range(unsigned first, unsigned count) { return (only_bit(count) - 1) << first; }
static inline unsigned count_bits(bit_set bits) { return (unsigned)__builtin_popcountll(bits); }
static inline unsigned lowest_bit(bit_set bits) { return (unsigned)__builtin_ctzll(bits); }
static inline bool has_bit(bit_set bits, unsigned bit) { return bits >> bit & 1; }

typedef struct placement {
  uint64_t rows;                    // an index from here on has no element
  uint64_t row_pitch, column_pitch; // in bytes
  unsigned index_bits;              // higher bits of an index are ignored
  bool reversed;
  uint32_t unreversed; // index bits that stay in place all the same, as many at each end; only for the tensor kernel
} placement;

// 0 for a bit that moves nothing.
uint64_t bit_pitch(const placement *place, unsigned bit);
// Those of `bits` that move, by less than `bytes`.
bit_set bits_within(const placement *place, bit_set bits, uint64_t bytes);
// The one of `bits` that moves least in either place, a bit that moves nothing counting as the farthest.
unsigned nearest_bit(const placement *first, const placement *second, bit_set bits);
// Lists `bits`, nearest first, and returns their number.
unsigned list_by_pitch(const placement *place, bit_set bits, uint8_t *list);

#endif
