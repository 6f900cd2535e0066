// Measures a list of shapes, printing each row as soon as it is done.
#ifndef ZKPOLY_TOOLS_BENCH_REPORT_H
#define ZKPOLY_TOOLS_BENCH_REPORT_H

#include "tools/bench/measure.h"

// A row that fails does not stop the others, but the status then says so.
zkpoly_status report_shapes(const session *host, const shape_list *shapes, measure_options options, bool csv,
                            zkpoly_error *error);

#endif
