// See simd.h. Only 31-bit fields use vectors at this level, so what serves wider ones alone is left out.
typedef unsigned mask;

INLINE words multiply_low_halves(words a, words b) { return (a & UINT32_MAX) * (b & UINT32_MAX); }
INLINE words odd_halves(words x) { return x >> 32; }
INLINE halves high_halves(words even, words odd) { return (halves)(even >> 32 | odd >> 32 << 32); }
INLINE halves minimum(halves a, halves b) {
  for (unsigned i = 0; i < 4; i++) a[i] = a[i] < b[i] ? a[i] : b[i];
  return a;
}
INLINE unsigned zero_halves(halves x) {
  unsigned bits = 0;
  for (unsigned i = 0; i < 4; i++) bits |= (unsigned)!x[i] << i;
  return bits;
}

INLINE mask mask_of(unsigned bits) { return bits; }
INLINE halves blend(mask where, halves x, halves otherwise) {
  return otherwise ^ ((x ^ otherwise) & (halves)((where & (halves){1, 2, 4, 8}) != 0));
}
INLINE halves load_where(mask where, const void *memory, halves otherwise) {
  for (unsigned i = 0; i < 4; i++) {
    if (where >> i & 1) otherwise[i] = ((const uint32_t *)memory)[i];
  }
  return otherwise;
}
INLINE void store_where(mask where, void *memory, halves x) {
  for (unsigned i = 0; i < 4; i++) {
    if (where >> i & 1) ((uint32_t *)memory)[i] = x[i];
  }
}

INLINE mask equal(halves a, halves b) { return zero_halves(a ^ b); }
INLINE halves permute(halves x, halves index) {
  return (halves){x[index[0] % 4], x[index[1] % 4], x[index[2] % 4], x[index[3] % 4]};
}

INLINE halves pair_low(halves a, halves b) { return (halves){a[0], b[0], a[1], b[1]}; }
INLINE halves pair_high(halves a, halves b) { return (halves){a[2], b[2], a[3], b[3]}; }
INLINE words pair_low_words(words a, words b) { return (words){a[0], b[0]}; }
INLINE words pair_high_words(words a, words b) { return (words){a[1], b[1]}; }
INLINE void transpose_blocks(words *rows, unsigned step) { (void)rows, (void)step; }
