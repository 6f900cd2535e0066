// Times zkpoly and sppark on the same data in one process, and compares their outputs.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/failure.h"
#include "tools/bench/measure.h"
#include "tools/bench/program.h"
#include "tools/bench/sppark/peer.h"
#include "tools/common/text.h"

extern const peer sppark_babybear, sppark_goldilocks, sppark_bn254, sppark_bls12_381;

static const struct {
  const char *field;
  const peer *sppark;
} peers[] = {
    {"babybear", &sppark_babybear},
    {"goldilocks", &sppark_goldilocks},
    {"bn254", &sppark_bn254},
    {"bls12_381", &sppark_bls12_381},
};

typedef struct setting {
  unsigned streams;
  bool graph;
} setting;

typedef struct contest {
  trial ours; // first, so that a runner finds the rest
  const peer *sppark;
  peer_job *jobs; // one for each set of data
  double milliseconds, sppark_milliseconds;
  setting best;
} contest;

// Null if sppark has no such job.
static const peer *peer_of(const shape *row) {
  uint32_t operation = row->kind->operation;
  bool reversed_input = input_order(row->orders) == ZKPOLY_ORDER_REVERSED;
  bool reversed_output = output_order(row->orders) == ZKPOLY_ORDER_REVERSED;
  bool transform = (operation == ZKPOLY_OP_NTT || operation == ZKPOLY_OP_INTT) && !(reversed_input && reversed_output);
  bool extension = operation == ZKPOLY_OP_EXTEND && !reversed_input && row->blowup > 1;
  if (!(transform || extension) || row->layout != ZKPOLY_LAYOUT_CONTIGUOUS || row->log_length == 0) return NULL;
  for (size_t i = 0; i < sizeof peers / sizeof *peers; i++) {
    const peer *sppark = peers[i].sppark;
    if (strcmp(row->field, peers[i].field) == 0 && row->log_length + floor_log2(row->blowup) <= sppark->max_log_length)
      return sppark;
  }
  return NULL;
}

static zkpoly_status prepare_jobs(const contest *match, setting how, zkpoly_error *error) {
  const shape *row = match->ours.row;
  for (uint64_t set = 0; set < match->ours.set_count; set++) {
    zkpoly_execute_args args = trial_args(&match->ours, set);
    peer_job *job = &match->jobs[set];
    match->sppark->release(job);
    *job = (peer_job){
        .input = args.input.data,
        .output = args.output.data,
        .batch = row->batch,
        .log_length = (unsigned)row->log_length,
        .log_blowup = floor_log2(row->blowup),
        .inverse = row->kind->operation == ZKPOLY_OP_INTT,
        .shifted = row->kind->shifted,
        .reversed_input = input_order(row->orders) == ZKPOLY_ORDER_REVERSED,
        .reversed_output = output_order(row->orders) == ZKPOLY_ORDER_REVERSED,
        .streams = how.streams,
    };
    if (how.graph) TRY(match->sppark->capture(job, error));
  }
  return ZKPOLY_OK;
}

static zkpoly_status run_sppark(const trial *t, uint64_t set, zkpoly_error *error) {
  const contest *match = (const contest *)t;
  return match->sppark->run(&match->jobs[set], error);
}

static zkpoly_status time_setting(contest *match, setting how, zkpoly_error *error) {
  double milliseconds = 0;
  TRY(prepare_jobs(match, how, error));
  TRY(time_runs(&match->ours, run_sppark, &milliseconds, error));
  if (milliseconds < match->sppark_milliseconds) {
    match->sppark_milliseconds = milliseconds;
    match->best = how;
  }
  return ZKPOLY_OK;
}

static zkpoly_status compare_outputs(const contest *match, zkpoly_error *error) {
  const trial *t = &match->ours;
  TRY(prepare_jobs(match, match->best, error));
  TRY(trial_fill(t, error));
  TRY(trial_spread(t, error));
  zkpoly_buffer ours = trial_args(t, 0).output, theirs = trial_args(t, 1).output;
  uint64_t count = 0;
  // Were no difference seen at this point, seeing none later would prove nothing.
  TRY(trial_run(t, 0, error));
  TRY(match->sppark->count_differences(ours, theirs, &count, error));
  if (!count) return FAIL(error, ZKPOLY_VERIFY_FAILED, "the outputs are equal before sppark has run");
  TRY(run_sppark(t, 1, error));
  TRY(match->sppark->count_differences(ours, theirs, &count, error));
  if (!count) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_VERIFY_FAILED, "the outputs differ in %" PRIu64 " of %" PRIu64 " words", count,
              ours.bytes / 4);
}

static zkpoly_status compete(contest *match, zkpoly_error *error) {
  trial *t = &match->ours;
  const session *host = t->watch->host;
  void *stream = NULL;
  TRY(match->sppark->stream(&stream, error));
  TRY(host->api->stream_wrap(host->context, stream, &t->shared.stream, error));
  TRY(trial_allocate(t, error));
  TRY(time_runs(t, trial_run, &match->milliseconds, error));

  uint64_t most = smaller(t->row->batch, PEER_MAX_STREAMS);
  for (uint64_t power = 1; power < 2 * most; power *= 2) {
    unsigned streams = (unsigned)smaller(power, most);
    TRY(time_setting(match, (setting){streams, .graph = false}, error));
    TRY(time_setting(match, (setting){streams, .graph = true}, error));
  }
  return compare_outputs(match, error);
}

static zkpoly_status compare_row(stopwatch *watch, const shape *row, const void *state, zkpoly_error *error) {
  (void)state;
  contest match = {.sppark = peer_of(row), .sppark_milliseconds = INFINITY};
  if (!match.sppark) {
    (void)fprintf(stderr, "%s: skipped, as sppark has no such job\n", shape_format(row).line);
    return ZKPOLY_OK;
  }
  match.jobs = calloc(larger(watch->options.runs, 2), sizeof *match.jobs);
  if (!match.jobs) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no memory for sppark's jobs");
  zkpoly_status status = trial_open(&match.ours, watch, row, error);
  if (status == ZKPOLY_OK) status = compete(&match, error);
  if (status == ZKPOLY_OK) {
    printf("%s,%.5f,%.5f,%.2f,%u,%s\n", shape_format(row).line, match.milliseconds, match.sppark_milliseconds,
           match.sppark_milliseconds / match.milliseconds, match.best.streams, match.best.graph ? "yes" : "no");
  }
  for (uint64_t set = 0; set < match.ours.set_count; set++) match.sppark->release(&match.jobs[set]);
  free(match.jobs);
  if (match.ours.shared.stream != watch->stream) watch->host->api->stream_destroy(match.ours.shared.stream);
  trial_close(&match.ours);
  return status;
}

static zkpoly_status compare(const shape_list *shapes, measure_options options, zkpoly_error *error) {
  session host;
  TRY(open_gpu_session(&host, error));
  options.spare_set = true;
  puts(SHAPE_HEADER ",ms,sppark_ms,ratio,streams,graph");
  zkpoly_status status = for_each_row(&host, shapes, options, compare_row, NULL, error);
  host.api->context_destroy(host.context);
  return status;
}

int main(int count, char **arguments) { return program_main(count, arguments, compare); }
