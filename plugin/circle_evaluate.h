// Evaluation in the circle FFT's basis: a weight for each row and point, then one matrix product.
#ifndef ZKPOLY_PLUGIN_CIRCLE_EVALUATE_H
#define ZKPOLY_PLUGIN_CIRCLE_EVALUATE_H

#include "plugin/program.h"
#include "plugin/tuning.h"

void emit_circle_evaluation(builder *b, const tuning *tune);

#endif
