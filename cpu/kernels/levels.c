#include "cpu/kernels/levels.h"

extern const kernels field31_portable, scalar64_portable, scalar256_portable, scalar384_portable;

#ifdef __x86_64__
extern const kernels field31_avx2, goldilocks_avx2, limbs256_avx2, limbs384_avx2;
extern const kernels field31_avx512, goldilocks_avx512, limbs256_avx512, limbs384_avx512;
extern const kernels goldilocks_ifma, limbs256_ifma, limbs384_ifma;
#define X86_KERNELS(field31, goldilocks, wide256, wide384) \
  {&(field31), &(goldilocks), &scalar64_portable, &(wide256), &(wide384)}
#else
#define X86_KERNELS(...) {NULL}
#endif

const simd_level simd_levels[SIMD_LEVEL_COUNT] = {
    {"portable",
     "portable C",
     {&field31_portable, &scalar64_portable, &scalar64_portable, &scalar256_portable, &scalar384_portable}},
    {"avx2", "AVX2", X86_KERNELS(field31_avx2, goldilocks_avx2, limbs256_avx2, limbs384_avx2)},
    {"avx512", "AVX-512", X86_KERNELS(field31_avx512, goldilocks_avx512, limbs256_avx512, limbs384_avx512)},
    {"ifma", "AVX-512 IFMA", X86_KERNELS(field31_avx512, goldilocks_ifma, limbs256_ifma, limbs384_ifma)},
};

unsigned usable_simd_levels(void) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2")) return 1;
  if (!__builtin_cpu_supports("avx512f")) return 2;
  return __builtin_cpu_supports("avx512ifma") ? 4 : 3;
#else
  return 1;
#endif
}
