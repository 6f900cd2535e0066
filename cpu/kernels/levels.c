#include "cpu/kernels/levels.h"

extern const kernels field31_portable, scalar64_portable, scalar128_portable, scalar256_portable, scalar384_portable,
    scalar768_portable;

#ifdef __x86_64__
extern const kernels field31_avx2, goldilocks_avx2, limbs128_avx2, limbs256_avx2, limbs384_avx2, limbs768_avx2;
extern const kernels field31_avx512, goldilocks_avx512, limbs128_avx512, limbs256_avx512, limbs384_avx512,
    limbs768_avx512;
extern const kernels goldilocks_ifma, limbs128_ifma, limbs256_ifma, limbs384_ifma, limbs768_ifma;
#define X86_KERNELS(narrow, level) \
  &field31_##narrow, &goldilocks_##level, { &limbs128_##level, &limbs256_##level, &limbs384_##level, &limbs768_##level }
#else
#define X86_KERNELS(...) \
  NULL, NULL, { NULL }
#endif

const simd_level simd_levels[SIMD_LEVEL_COUNT] = {
    {"portable",
     "portable C",
     &field31_portable,
     &scalar64_portable,
     {&scalar128_portable, &scalar256_portable, &scalar384_portable, &scalar768_portable}},
    {"avx2", "AVX2", X86_KERNELS(avx2, avx2)},
    {"avx512", "AVX-512", X86_KERNELS(avx512, avx512)},
    {"ifma", "AVX-512 IFMA", X86_KERNELS(avx512, ifma)},
};

const kernels *kernels_for(const simd_level *level, const field *f) {
  if (f->width == WIDTH_31) return level->field31;
  if (f->width == WIDTH_GOLDILOCKS) return level->goldilocks;
  if (f->limbs == 1) return &scalar64_portable;
  return level->wide[f->limbs > 6 ? 3 : (f->limbs - 1) / 2];
}

unsigned usable_simd_levels(void) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2")) return 1;
  if (!__builtin_cpu_supports("avx512f")) return 2;
  return __builtin_cpu_supports("avx512ifma") ? 4 : 3;
#else
  return 1;
#endif
}
