// The random parts of a problem.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_DRAWING_H
#define ZKPOLY_PLUGIN_CONFORMANCE_DRAWING_H

#include "plugin/conformance/problem.h"

batch draw_batch(const recipe *r, unsigned purpose, uint64_t rows, uint64_t columns, unsigned degree);
number draw_number(const reference_field *f, dice *d, unsigned degree);
// Replaces a full grid of evaluations with those of some pairs.
void select_pairs(problem *p, dice *d);

#endif
