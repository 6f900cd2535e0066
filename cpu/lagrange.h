// The weights that take a polynomial's values on a subgroup to its value at a point u, made a chunk at a time.
//
// The weight of index i is 1 / n times the product, over the bits b of i, of 1 + (u / root^i)^(n / 2^(b + 1)). That
// factor depends on no higher bit, and bit b only sets the sign of its second term. So the weights are the leaves of a
// binary tree in which two children share one product. Nothing is inverted, and u may be in the subgroup.
#ifndef ZKPOLY_CPU_LAGRANGE_H
#define ZKPOLY_CPU_LAGRANGE_H

#include "cpu/powers.h"

typedef struct lagrange {
  const algebra *algebra;
  unsigned bits, chunk_bits, degree;
  bool reversed;
  size_t vectors; // of a chunk
  ladder root;    // inverted
  strip inverse_size;
  strip powers;    // for each bit b, a chunk of the powers of the root of order 2^(b + 1)
  uint16_t *slots; // a chunk's vectors in bit-reversed order
} lagrange;

// The rows are in bit-reversed order if `reversed`.
lagrange lagrange_of(const algebra *a, unsigned bits, unsigned chunk_bits, unsigned degree, bool reversed);
void lagrange_take_tables(lagrange *self, arena *from);
void lagrange_fill_tables(lagrange *self, element root);

// The chunk that a walk gives at this turn.
uint64_t lagrange_chunk(const lagrange *self, uint64_t turn);

// One point's way through the tree.
typedef struct lagrange_walk {
  ladder point;
  power_walk twiddles, shifts;
  strip nodes; // the root, and then for each depth the child that is still to be visited
  strip term, rungs;
  char *spilled;
  bool started;
} lagrange_walk;

lagrange_walk lagrange_take_walk(const lagrange *self, arena *from);
void lagrange_begin(const lagrange *self, lagrange_walk *walk, ladder point);
// Multipliers, in the order of the chunk's rows and good until the next call. After the first, turns are consecutive.
// `room` has a chunk's vectors.
strip lagrange_weights(const lagrange *self, lagrange_walk *walk, uint64_t turn, strip room);

#endif
