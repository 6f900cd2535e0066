// Powers of a multiplier. A ladder has a rung for each bit of an exponent, and a power is the product of the rungs at
// its set bits. With its rungs in reverse, a ladder gives the powers in bit-reversed order.
#ifndef ZKPOLY_CPU_POWERS_H
#define ZKPOLY_CPU_POWERS_H

#include "cpu/algebra.h"

typedef struct ladder {
  strip rungs;
  unsigned bits;
  bool reversed;
} ladder;

// `rungs` has room for `bits` vectors, and at least one.
ladder ladder_build(const algebra *a, strip rungs, strip base, unsigned bits, bool reversed);
// The ladder for an exponent's bits from `first` up.
ladder ladder_above(const algebra *a, ladder whole, unsigned first);

extern const uint64_t lane_numbers[MAX_LANES];

// Multiplies each lane of the vector x by the power for that lane's exponent. `spare` is one vector.
strip multiply_by_powers(const algebra *a, strip x, ladder steps, const uint64_t *exponents, strip spare);
// Sets vector i of the table, for i below `count`, to its first vector times power i.
strip extend_powers(const algebra *a, strip table, ladder steps, size_t count);
// Fills `count` vectors, lane after lane, with the powers from 0. The table has room for two at least.
strip power_table(const algebra *a, strip table, ladder steps, size_t count);

// Gives start * power for exponents in any order, at one product each if they are consecutive.
typedef struct power_walk {
  ladder steps;
  strip partial; // steps.bits + 1 vectors: the products for the highest 0, 1, ... set bits of the exponent
  uint64_t exponent;
} power_walk;

power_walk walk_begin(const algebra *a, ladder steps, strip partial, strip start);
strip walk_to(const algebra *a, power_walk *walk, uint64_t exponent);

#endif
