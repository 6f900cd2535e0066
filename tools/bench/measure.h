// Times and verifies one shape at a time.
#ifndef ZKPOLY_TOOLS_BENCH_MEASURE_H
#define ZKPOLY_TOOLS_BENCH_MEASURE_H

#include "tools/bench/shape.h"
#include "tools/common/session.h"

#define MEASURE_MAX_RUNS 10000

typedef struct measure_options {
  uint64_t runs;
  uint32_t space;
  bool out_of_place;
  bool verify;
} measure_options;

// What the rows of one benchmark share.
typedef struct stopwatch {
  const session *host;
  measure_options options;
  zkpoly_stream *stream;
  zkpoly_event *start, *stop;
  zkpoly_buffer arena; // holds every buffer of a row, and grows to the largest so far
} stopwatch;

typedef struct measurement {
  double milliseconds; // the median
  uint64_t bytes;      // of the inputs and the output
} measurement;

// Close it even after a failure.
zkpoly_status stopwatch_open(stopwatch *watch, const session *host, measure_options options, zkpoly_error *error);
void stopwatch_close(stopwatch *watch);

zkpoly_status measure(stopwatch *watch, const shape *row, measurement *result, zkpoly_error *error);

#endif
