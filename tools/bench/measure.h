// Times and verifies one shape at a time.
#ifndef ZKPOLY_TOOLS_BENCH_MEASURE_H
#define ZKPOLY_TOOLS_BENCH_MEASURE_H

#include "tools/bench/trial.h"

typedef struct measurement {
  double milliseconds; // the median
  uint64_t bytes;      // of the inputs and the output
} measurement;

zkpoly_status measure(stopwatch *watch, const shape *row, measurement *result, zkpoly_error *error);

// Does the trial's job on one set of its data, as trial_run does.
typedef zkpoly_status (*trial_runner)(const trial *t, uint64_t set, zkpoly_error *error);
// Warms up, then gives the median time of the runs on the trial's stream.
zkpoly_status time_runs(const trial *t, trial_runner run, double *milliseconds, zkpoly_error *error);
// Sorts `times`.
double median(double *times, size_t count);

#endif
