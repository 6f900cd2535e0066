// Runs a job at every instruction set and several thread counts, and compares every byte with GMP's arithmetic.
#ifndef ZKPOLY_CPU_TRIAL_H
#define ZKPOLY_CPU_TRIAL_H

#include "cpu/cpu.h"

typedef struct trial {
  job work;
  const extended *ratio, *factor;
  bool in_place; // `out` is `a`
} trial;

typedef struct trial_rig trial_rig;

// For cmocka's groups; the state is a trial_rig.
int open_rig(void **state);
int close_rig(void **state);

// The next of a fixed sequence, below `limit`.
uint64_t draw(trial_rig *rig, uint64_t limit);
// Not zero.
extended draw_scalar(trial_rig *rig, const field *f, unsigned degree);
// Either layout, sometimes with gaps.
job_view draw_view(trial_rig *rig, uint64_t rows, uint64_t columns, unsigned degree);

// Every width, with and without extensions, Montgomery's form and small moduli. Null past the last.
const field *trial_field(const trial_rig *rig, unsigned index);

// The inputs mix random bytes, values around 0 and p, and long runs of equal bits.
void run_trial(trial_rig *rig, const trial *given);

#endif
