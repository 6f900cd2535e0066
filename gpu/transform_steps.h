// Deals a tile's bits out to threads and registers, for each step of one pass.
#ifndef ZKPOLY_GPU_TRANSFORM_STEPS_H
#define ZKPOLY_GPU_TRANSFORM_STEPS_H

#include "gpu/kernels/transform.h"
#include "gpu/transform_route.h"

// Coordinate bits, lowest first.
typedef struct deal {
  uint8_t registers[TRANSFORM_MOST_REGISTER_BITS];
  uint8_t threads[TRANSFORM_MOST_THREAD_BITS];
} deal;

typedef struct pass_steps {
  unsigned register_bits, thread_bits;
  unsigned count, first_round, rounds;
  deal deals[TRANSFORM_MOST_STEPS];
  unsigned slot_bytes; // the shared memory that its exchanges need
} pass_steps;

// All but the base, for threads that go through those coordinate bits.
transform_side describe_side(const uint8_t *registers, unsigned register_bits, const placement *place);
// Fills the kernel's sides but for their bases, and its steps but for their twists and twiddles.
pass_steps plan_steps(const field *f, const route_pass *pass, transform_pass *kernel);

#endif
