#ifndef ZKPOLY_PLUGIN_VERIFY_EVALUATION_H
#define ZKPOLY_PLUGIN_VERIFY_EVALUATION_H

#include "plugin/verify/sum.h"

// Adds what the results of EVALUATE sum to, with a weight for each round and row. `input` has the column weights, and
// the domain if any.
zkpoly_status add_expected_evaluations(const inspection *in, summand input, span result_weights, span totals,
                                       zkpoly_error *error);

#endif
