// Moves evenly spaced elements between the caller's memory and strips.
#ifndef ZKPOLY_CPU_RUNS_H
#define ZKPOLY_CPU_RUNS_H

#include "cpu/algebra.h"

// Strides are in bytes.
typedef struct run {
  char *memory;
  uint64_t count, stride, part_stride;
  unsigned degree; // at most MAX_WOVEN
} run;

// Adds lanes to a bundle, `stride` bytes apart.
static inline void bundle_append(bundle *to, size_t element_bytes, uint64_t offset, uint64_t stride, unsigned count) {
  unsigned first = to->lanes;
  unsigned starts = stride == element_bytes ? 1 : (1U << count) - 1;
  if (first && to->offset[first - 1] + element_bytes == offset) starts &= ~1U;
  to->starts |= starts << first;
  to->lanes += count;
  for (unsigned i = 0; i < count; i++) to->offset[first + i] = offset + i * stride;
}

// Empties a bundle without writing its offsets.
static inline void bundle_clear(bundle *x) { x->lanes = x->starts = 0; }

// The result is loose, and lanes past the end are zero.
strip run_load(const algebra *a, strip out, run from);
// x is reduced and has the run's degree.
void run_store(const algebra *a, run to, strip x);

#endif
