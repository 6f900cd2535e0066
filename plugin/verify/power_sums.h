// Turns a weighting by many points into a table, in O(n log^2 n) where the points one by one would take O(n^2).
#ifndef ZKPOLY_PLUGIN_VERIFY_POWER_SUMS_H
#define ZKPOLY_PLUGIN_VERIFY_POWER_SUMS_H

#include "plugin/verify/sum.h"

bool power_sums_pay(const inspection *in, uint64_t length, uint64_t point_count);

// `table` is zero, and has `length` elements of the points' degree for each round.
zkpoly_status tabulate_power_sums(const inspection *in, weighting *w, uint64_t length, span table, zkpoly_error *error);

#endif
