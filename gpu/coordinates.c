#include "gpu/coordinates.h"

#include "support/bits.h"

uint64_t bit_pitch(const placement *place, unsigned bit) {
  if (bit >= FIRST_COLUMN_BIT) return place->column_pitch << (bit - FIRST_COLUMN_BIT);
  unsigned row_bits = ceil_log2(place->rows);
  if (bit >= row_bits) return 0;
  return place->row_pitch << (place->reversed && !has_bit(place->unreversed, bit) ? row_bits - 1 - bit : bit);
}

bit_set bits_within(const placement *place, bit_set bits, uint64_t bytes) {
  bit_set within = 0;
  for (; bits; bits &= bits - 1) {
    uint64_t pitch = bit_pitch(place, lowest_bit(bits));
    if (pitch && pitch < bytes) within |= only_bit(lowest_bit(bits));
  }
  return within;
}

unsigned nearest_bit(const placement *first, const placement *second, bit_set bits) {
  unsigned nearest = lowest_bit(bits);
  uint64_t least = UINT64_MAX;
  for (; bits; bits &= bits - 1) {
    unsigned bit = lowest_bit(bits);
    uint64_t distance = smaller(bit_pitch(first, bit) - 1, bit_pitch(second, bit) - 1); // 0 wraps to the farthest
    if (distance < least) least = distance, nearest = bit;
  }
  return nearest;
}

unsigned list_by_pitch(const placement *place, bit_set bits, uint8_t *list) {
  unsigned count = 0;
  for (; bits; bits &= ~only_bit(list[count++])) list[count] = (uint8_t)nearest_bit(place, place, bits);
  return count;
}
