// The plan and the data of one shape.
#ifndef ZKPOLY_TOOLS_BENCH_TRIAL_H
#define ZKPOLY_TOOLS_BENCH_TRIAL_H

#include "tools/bench/shape.h"
#include "tools/common/session.h"

#define MEASURE_MAX_RUNS 10000

typedef struct measure_options {
  uint64_t runs;
  uint32_t space;
  bool out_of_place;
  bool verify;
  bool spare_set; // two sets of data at least, however large
} measure_options;

// What the rows of one benchmark share.
typedef struct stopwatch {
  const session *host;
  measure_options options;
  zkpoly_stream *stream;
  zkpoly_event *start, *stop;
  zkpoly_buffer arena; // holds every buffer of a row, and grows to the largest so far
} stopwatch;

// Close it even after a failure.
zkpoly_status stopwatch_open(stopwatch *watch, const session *host, measure_options options, zkpoly_error *error);
void stopwatch_close(stopwatch *watch);

typedef struct scalar_storage {
  uint32_t words[ZKPOLY_MAX_DEGREE * ZKPOLY_MAX_ELEMENT_BYTES / 4];
} scalar_storage;

// One row being measured. Runs take turns among several sets of data, so that each finds its own out of the cache.
typedef struct trial {
  stopwatch *watch;
  const shape *row;
  named_field field;
  zkpoly_plan *plan;
  zkpoly_plan_info sizes;
  bool in_place;
  uint64_t set_bytes, set_count;
  zkpoly_buffer sets, evictor;
  zkpoly_execute_args shared; // all but the data
  scalar_storage point, challenge;
} trial;

// Opens the field and makes the plan. Close the trial even after a failure.
zkpoly_status trial_open(trial *t, stopwatch *watch, const shape *row, zkpoly_error *error);
void trial_close(trial *t);
// Makes a plan for the row, which the caller destroys.
zkpoly_status trial_plan(const trial *t, zkpoly_plan **plan, zkpoly_error *error);

// The calls below need this one first.
zkpoly_status trial_allocate(trial *t, zkpoly_error *error);
zkpoly_execute_args trial_args(const trial *t, uint64_t set);
// Puts new random inputs in the first set.
zkpoly_status trial_fill(const trial *t, zkpoly_error *error);
// Copies the first set to the others, and leaves none of them in the cache.
zkpoly_status trial_spread(const trial *t, zkpoly_error *error);
zkpoly_status trial_run(const trial *t, uint64_t set, zkpoly_error *error);

#endif
