// Where a problem's data lies in memory.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_ARRANGEMENT_H
#define ZKPOLY_PLUGIN_CONFORMANCE_ARRANGEMENT_H

#include <stdio.h>

#include "plugin/conformance/problem.h"

typedef struct placement {
  bool interleaved, reversed;
  unsigned gap;    // elements between lines
  unsigned offset; // bytes past a multiple of 16
  uint32_t space;
} placement;

typedef struct arrangement {
  placement of[OPERAND_COUNT];
  operand overwritten; // by the output, which is itself when out of place
  bool own_workspace;
  bool unreduced; // inputs and scalars have multiples of p added
} arrangement;

// Dense, natural, out of place and on the device.
arrangement arrangement_plain(void);
arrangement arrangement_draw(dice *d);
// Drops the choices that the problem's operation does not allow.
void arrangement_fit(arrangement *a, const problem *p);

zkpoly_view placement_view(const placement *where, const batch *b);
// These two count elements.
uint64_t placement_offset(const placement *where, const batch *b, uint64_t index, uint64_t column);
uint64_t placement_extent(const placement *where, const batch *b);
// `noise` is null for reduced values.
void place_batch(const specimen *s, const placement *where, const batch *b, dice *noise, uint8_t *bytes);
void add_multiple_of_modulus(const specimen *s, dice *noise, uint8_t *bytes);

const char *operand_name(operand role);
void print_case(FILE *to, const problem *p, const arrangement *a);

#endif
