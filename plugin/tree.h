// Evaluation at many points with subproduct trees, in O(n log^2 n).
#ifndef ZKPOLY_PLUGIN_TREE_H
#define ZKPOLY_PLUGIN_TREE_H

#include "plugin/program.h"
#include "plugin/tuning.h"

// In the units of `tuning`; infinite where the field's roots of unity are too few.
double tree_cost(const tuning *tune, const plan_shape *shape);

// Evaluates the shape's batch, whose coefficients are the operand, at the full grid of the caller's points.
void emit_tree_evaluation(builder *b, const tuning *tune, operand coefficients);

#endif
