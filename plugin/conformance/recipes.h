// Random recipes that the ABI must accept.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_RECIPES_H
#define ZKPOLY_PLUGIN_CONFORMANCE_RECIPES_H

#include "plugin/conformance/problem.h"

enum { OPERATION_COUNT = ZKPOLY_OP_REORDER };

// Draws the form, the root, the coset and the data, and leaves the flags and other counts zero.
recipe recipe_sized(dice *d, const specimen *s, uint32_t operation, uint64_t length, uint64_t batch_size);
// Draws everything, with about 2^log_words words in the largest operand at most.
recipe recipe_draw(dice *d, const specimen *s, uint32_t operation, unsigned log_words);
// Goes through the operations on the circle, over the base field and QM31.
recipe recipe_on_circle(dice *d, uint64_t index, unsigned log_words);

// Goes through the operations, and through the fields in which each can differ.
recipe recipe_in_rotation(dice *d, uint64_t index, unsigned log_words);

#endif
