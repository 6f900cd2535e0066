#include "tools/bench/measure.h"

#include <stdlib.h>

#include "support/failure.h"
#include "tools/common/progress.h"

static int compare_times(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

double median(double *times, size_t count) {
  qsort(times, count, sizeof *times, compare_times);
  return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

zkpoly_status time_runs(const trial *t, trial_runner run, double *milliseconds, zkpoly_error *error) {
  const stopwatch *watch = t->watch;
  const zkpoly_api *api = watch->host->api;
  zkpoly_stream *stream = t->shared.stream;
  TRY(trial_fill(t, error));
  TRY(run(t, 0, error));
  TRY(trial_spread(t, error));

  // Each run starts on an idle stream, so no earlier work hides the cost of launching it.
  TRY(api->stream_synchronize(watch->host->context, stream, error));
  double times[MEASURE_MAX_RUNS];
  for (uint64_t i = 0; i < watch->options.runs; i++) {
    TRY(api->event_record(watch->start, stream, error));
    TRY(run(t, i % t->set_count, error));
    TRY(api->event_record(watch->stop, stream, error));
    TRY(api->event_elapsed(watch->start, watch->stop, &times[i], error));
  }
  *milliseconds = median(times, watch->options.runs);
  return ZKPOLY_OK;
}

// Comes after the timed runs and takes new data, so it fails on anything that they left in the output or workspace.
static zkpoly_status verify_run(const trial *t, zkpoly_error *error) {
  const zkpoly_api *api = t->watch->host->api;
  zkpoly_execute_args args = trial_args(t, 0);
  TRY(trial_fill(t, error));
  zkpoly_digest *digest = NULL;
  TRY(api->verify_input(t->plan, &args, &digest, error));
  zkpoly_status status = trial_run(t, 0, error);
  if (status == ZKPOLY_OK) status = api->verify_output(digest, &args, error);
  api->digest_destroy(digest);
  return status;
}

static zkpoly_status time_and_verify(trial *t, measurement *result, zkpoly_error *error) {
  TRY(trial_allocate(t, error));
  progress_step("timing");
  TRY(time_runs(t, trial_run, &result->milliseconds, error));
  result->bytes = t->row->kind->inputs * t->sizes.input_bytes + t->sizes.output_bytes;
  progress_step("verifying");
  return t->watch->options.verify ? verify_run(t, error) : ZKPOLY_OK;
}

zkpoly_status measure(stopwatch *watch, const shape *row, measurement *result, zkpoly_error *error) {
  trial t;
  zkpoly_status status = trial_open(&t, watch, row, error);
  if (status == ZKPOLY_OK) status = time_and_verify(&t, result, error);
  trial_close(&t);
  return status;
}
