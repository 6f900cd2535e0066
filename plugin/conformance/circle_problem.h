// Problems with the flag CIRCLE. A recipe's root is the circle's generator, and any coset makes its domains twin
// cosets.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_CIRCLE_PROBLEM_H
#define ZKPOLY_PLUGIN_CONFORMANCE_CIRCLE_PROBLEM_H

#include "plugin/conformance/problem.h"

void solve_circle_transform(problem *p, dice *d, uint64_t columns);
void solve_circle_evaluation(problem *p, dice *d);

#endif
