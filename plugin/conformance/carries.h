// The tests of rare carries, for a prime that is not among the specimens.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_CARRIES_H
#define ZKPOLY_PLUGIN_CONFORMANCE_CARRIES_H

#include "plugin/conformance/suite.h"

// The two-adicity must be at least 7.
void check_carries(task *t, const specimen *s);

#endif
