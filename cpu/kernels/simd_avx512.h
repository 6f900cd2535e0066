// See simd.h.
#include <immintrin.h>

typedef __mmask16 mask;
typedef __mmask8 word_mask;

INLINE words multiply_low_halves(words a, words b) { return (words)_mm512_mul_epu32((__m512i)a, (__m512i)b); }
INLINE words odd_halves(words x) { return (words)_mm512_movehdup_ps((__m512)x); }
INLINE halves high_halves(words even, words odd) {
  return (halves)_mm512_mask_movehdup_ps((__m512)odd, 0x5555, (__m512)even);
}
INLINE halves minimum(halves a, halves b) { return (halves)_mm512_min_epu32((__m512i)a, (__m512i)b); }
INLINE word_mask below(words a, words b) { return _mm512_cmplt_epu64_mask((__m512i)a, (__m512i)b); }
INLINE words add_where(word_mask where, words x, words addend) {
  return (words)_mm512_mask_add_epi64((__m512i)x, where, (__m512i)x, (__m512i)addend);
}
INLINE unsigned zero_halves(halves x) { return _mm512_testn_epi32_mask((__m512i)x, (__m512i)x); }
INLINE unsigned zero_words(words x) { return _mm512_testn_epi64_mask((__m512i)x, (__m512i)x); }

INLINE mask mask_of(unsigned bits) { return (mask)bits; }
INLINE halves blend(mask where, halves x, halves otherwise) {
  return (halves)_mm512_mask_mov_epi32((__m512i)otherwise, where, (__m512i)x);
}
INLINE halves load_where(mask where, const void *memory, halves otherwise) {
  return (halves)_mm512_mask_loadu_epi32((__m512i)otherwise, where, memory);
}
INLINE void store_where(mask where, void *memory, halves x) { _mm512_mask_storeu_epi32(memory, where, (__m512i)x); }

INLINE mask equal(halves a, halves b) { return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b); }
INLINE halves permute(halves x, halves index) { return (halves)_mm512_permutexvar_epi32((__m512i)index, (__m512i)x); }

INLINE halves pair_low(halves a, halves b) { return (halves)_mm512_unpacklo_epi32((__m512i)a, (__m512i)b); }
INLINE halves pair_high(halves a, halves b) { return (halves)_mm512_unpackhi_epi32((__m512i)a, (__m512i)b); }
INLINE words pair_low_words(words a, words b) { return (words)_mm512_unpacklo_epi64((__m512i)a, (__m512i)b); }
INLINE words pair_high_words(words a, words b) { return (words)_mm512_unpackhi_epi64((__m512i)a, (__m512i)b); }

INLINE void transpose_blocks(words *rows, unsigned step) {
  UNROLLED for (unsigned round = 0; round < 2; round++) {
    __m512i a = (__m512i)rows[0], b = (__m512i)rows[step], c = (__m512i)rows[2 * step], d = (__m512i)rows[3 * step];
    rows[0] = (words)_mm512_shuffle_i64x2(a, b, 0x88);
    rows[step] = (words)_mm512_shuffle_i64x2(c, d, 0x88);
    rows[2 * step] = (words)_mm512_shuffle_i64x2(a, b, 0xdd);
    rows[3 * step] = (words)_mm512_shuffle_i64x2(c, d, 0xdd);
  }
}

INLINE words gather_blocks(const char *const *at, size_t offset) {
  __m512i x = _mm512_castsi128_si512(_mm_loadu_si128((const __m128i *)(at[0] + offset)));
  x = _mm512_inserti32x4(x, _mm_loadu_si128((const __m128i *)(at[2] + offset)), 1);
  x = _mm512_inserti32x4(x, _mm_loadu_si128((const __m128i *)(at[4] + offset)), 2);
  return (words)_mm512_inserti32x4(x, _mm_loadu_si128((const __m128i *)(at[6] + offset)), 3);
}

INLINE void scatter_blocks(char *const *at, size_t offset, words x) {
  _mm_storeu_si128((__m128i *)(at[0] + offset), _mm512_castsi512_si128((__m512i)x));
  _mm_storeu_si128((__m128i *)(at[2] + offset), _mm512_extracti32x4_epi32((__m512i)x, 1));
  _mm_storeu_si128((__m128i *)(at[4] + offset), _mm512_extracti32x4_epi32((__m512i)x, 2));
  _mm_storeu_si128((__m128i *)(at[6] + offset), _mm512_extracti32x4_epi32((__m512i)x, 3));
}

#ifdef LEVEL_IFMA
// The sum plus the low or the high 52 bits of the product of the low 52 bits of a and b.
INLINE words add_low_product(words sum, words a, words b) {
  return (words)_mm512_madd52lo_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}
INLINE words add_high_product(words sum, words a, words b) {
  return (words)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}
#endif
