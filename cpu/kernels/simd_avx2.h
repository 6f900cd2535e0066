// See simd.h.
#include <immintrin.h>

typedef __m256i mask;
typedef words word_mask;

INLINE words multiply_low_halves(words a, words b) { return (words)_mm256_mul_epu32((__m256i)a, (__m256i)b); }
INLINE words odd_halves(words x) { return (words)_mm256_movehdup_ps((__m256)x); }
INLINE halves high_halves(words even, words odd) {
  return (halves)_mm256_blend_epi32((__m256i)odd_halves(even), (__m256i)odd, 0xaa);
}
INLINE halves minimum(halves a, halves b) { return (halves)_mm256_min_epu32((__m256i)a, (__m256i)b); }
INLINE word_mask below(words a, words b) { return (words)(a < b); }
INLINE words add_where(word_mask where, words x, words addend) { return x + (where & addend); }
INLINE unsigned zero_halves(halves x) { return (unsigned)_mm256_movemask_ps((__m256)(x == 0)); }
INLINE unsigned zero_words(words x) { return (unsigned)_mm256_movemask_pd((__m256d)(x == 0)); }

INLINE mask mask_of(unsigned bits) { return (mask)((bits & (halves){1, 2, 4, 8, 16, 32, 64, 128}) != 0); }
INLINE halves blend(mask where, halves x, halves otherwise) {
  return (halves)_mm256_blendv_epi8((__m256i)otherwise, (__m256i)x, where);
}
INLINE halves load_where(mask where, const void *memory, halves otherwise) {
  return blend(where, (halves)_mm256_maskload_epi32(memory, where), otherwise);
}
INLINE void store_where(mask where, void *memory, halves x) { _mm256_maskstore_epi32(memory, where, (__m256i)x); }

INLINE mask equal(halves a, halves b) { return (mask)(a == b); }
INLINE halves permute(halves x, halves index) {
  return (halves)_mm256_permutevar8x32_epi32((__m256i)x, (__m256i)index);
}

INLINE halves pair_low(halves a, halves b) { return (halves)_mm256_unpacklo_epi32((__m256i)a, (__m256i)b); }
INLINE halves pair_high(halves a, halves b) { return (halves)_mm256_unpackhi_epi32((__m256i)a, (__m256i)b); }
INLINE words pair_low_words(words a, words b) { return (words)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b); }
INLINE words pair_high_words(words a, words b) { return (words)_mm256_unpackhi_epi64((__m256i)a, (__m256i)b); }

INLINE void transpose_blocks(words *rows, unsigned step) {
  __m256i a = (__m256i)rows[0], b = (__m256i)rows[step];
  rows[0] = (words)_mm256_permute2x128_si256(a, b, 0x20);
  rows[step] = (words)_mm256_permute2x128_si256(a, b, 0x31);
}

INLINE words gather_blocks(const char *const *at, size_t offset) {
  return (words)_mm256_loadu2_m128i((const __m128i *)(at[2] + offset), (const __m128i *)(at[0] + offset));
}

INLINE void scatter_blocks(char *const *at, size_t offset, words x) {
  _mm256_storeu2_m128i((__m128i *)(at[2] + offset), (__m128i *)(at[0] + offset), (__m256i)x);
}
