// See simd.h. Only 31-bit fields use vectors at this level, so what serves wider ones alone is left out.
#ifdef __aarch64__
#include <arm_neon.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#endif

typedef unsigned mask;

// Both architectures always have this instruction, but compilers do not find it in the plain form.
INLINE words multiply_low_halves(words a, words b) {
#ifdef __aarch64__
  return (words)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
#elif defined(__x86_64__)
  return (words)_mm_mul_epu32((__m128i)a, (__m128i)b);
#else
  return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

INLINE words odd_halves(words x) { return x >> 32; }
INLINE halves high_halves(words even, words odd) { return (halves)(even >> 32 | odd >> 32 << 32); }
INLINE halves minimum(halves a, halves b) {
#ifdef __aarch64__
  return (halves)vminq_u32((uint32x4_t)a, (uint32x4_t)b);
#else
  return b ^ ((a ^ b) & (halves)(a < b));
#endif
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
