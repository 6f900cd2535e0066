// The vector primitives of the instruction set that this file is being compiled for. `halves` has 32-bit lanes and
// `words` has 64-bit lanes; both take C's operators. Every instruction set defines:
//
//   multiply_low_halves(a, b)       the full product of the low halves of each word
//   odd_halves(x)                   each word's high half in its low half, with anything above it
//   high_halves(even, odd)          the high halves of both, alternating
//   minimum(a, b)                   of unsigned halves
//   below(a, b)                     a `word_mask` of where a < b
//   add_where(where, x, addend)     x + addend in those words, else x
//   zero_halves(x), zero_words(x)   a bit for each lane that is zero
//   mask_of(bits), equal(a, b)      a `mask` of halves
//   permute(x, index)               the halves of x at each index, modulo their number
//   blend(where, x, otherwise), load_where(where, memory, otherwise), store_where(where, memory, x)
//   pair_low, pair_high             alternate the halves of a and b, within each 16-byte block
//   pair_low_words, pair_high_words the same for words
//   transpose_blocks(rows, step)    transposes the 16-byte blocks of rows[0], rows[step], ...
//   gather_blocks(at, offset), scatter_blocks(at, offset, x)    block k is at at[2 k] + offset
#ifndef ZKPOLY_CPU_KERNELS_SIMD_H
#define ZKPOLY_CPU_KERNELS_SIMD_H

#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define UNROLLED // instrumented code would take minutes to compile
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
// Over the rows of a long product, whose code would otherwise outgrow the instruction cache.
#if WORDS > 6
#define ROW_LOOP _Pragma("GCC unroll 1")
#else
#define ROW_LOOP UNROLLED
#endif
// One step of `count` independent computations. Written step by step, they hide each other's latency; a processor's own
// reordering does not look far enough ahead for that.
#define EACH(i) UNROLLED for (unsigned i = 0; (i) < count; (i)++) // NOLINT(bugprone-macro-parentheses)

#if defined(LEVEL_AVX512) || defined(LEVEL_IFMA)
#define SIMD_BYTES 64
#elif defined(LEVEL_AVX2)
#define SIMD_BYTES 32
#else
#define SIMD_BYTES 16
#endif

typedef uint32_t halves __attribute__((vector_size(SIMD_BYTES), may_alias));
typedef uint64_t words __attribute__((vector_size(SIMD_BYTES), may_alias));

INLINE halves all_halves(uint32_t x) { return (halves){0} + x; }
INLINE words all_words(uint64_t x) { return (words){0} + x; }

// An arithmetic's `butterfly` does up to this many at once, which is enough for GROUP_STAGES stages in registers.
#define GROUP (1U << (GROUP_STAGES - 1))

#if SIMD_BYTES == 64
#include "cpu/kernels/simd_avx512.h"
#elif SIMD_BYTES == 32
#include "cpu/kernels/simd_avx2.h"
#else
#include "cpu/kernels/simd_portable.h"
#endif

#endif
