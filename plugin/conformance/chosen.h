// Problems whose inputs a test chooses itself.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_CHOSEN_H
#define ZKPOLY_PLUGIN_CONFORMANCE_CHOSEN_H

#include "plugin/conformance/trial.h"

// An NTT, INTT, ADD, SUBTRACT or MULTIPLY in either form, with every scalar at its default. Overwrite its inputs.
problem chosen_problem(dice *d, const specimen *s, uint32_t operation, uint64_t length, uint64_t batch_size);
// Solves it, checks it in the plain arrangement and in `count` drawn ones, and frees it.
void check_chosen(task *t, problem *p, uint64_t count);

#endif
