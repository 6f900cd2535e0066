// The instruction sets that the kernels are compiled for, from the plainest.
#ifndef ZKPOLY_CPU_KERNELS_LEVELS_H
#define ZKPOLY_CPU_KERNELS_LEVELS_H

#include "cpu/kernels/kernels.h"

typedef struct simd_level {
  const char *name, *description;
  const kernels *field31, *goldilocks, *wide[4]; // of 2, 4, 6 and 12 words
} simd_level;

enum { SIMD_LEVEL_COUNT = 4 };
extern const simd_level simd_levels[SIMD_LEVEL_COUNT];

const kernels *kernels_for(const simd_level *level, const field *f);

// How many of them this processor runs.
unsigned usable_simd_levels(void);

#endif
