// The circle FFT's twiddles. Unlike powers of a root, their inverses are too dear to make as they are needed.
#ifndef ZKPOLY_CPU_CIRCLE_H
#define ZKPOLY_CPU_CIRCLE_H

#include "cpu/step.h"

// Sets the step's shared table to the domain's twiddles as multipliers, followed by a vector of padding. For an inverse
// they are inverted, and the first two also divide by the size. False if there is no memory.
bool acquire_circle_twiddles(cpu_step *self);

#endif
