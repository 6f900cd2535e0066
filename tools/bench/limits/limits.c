// Measures what a job costs besides its time on the GPU, and holds each cost against its limit.
#include <stdio.h>
#include <time.h>

#include "support/bits.h"
#include "support/failure.h"
#include "tools/bench/limits/driver.h"
#include "tools/bench/measure.h"
#include "tools/bench/program.h"
#include "tools/common/text.h"

typedef struct process {
  cuda_driver cuda;
  double load_microseconds; // from dlopen to a context, with the driver already started
} process;

typedef struct costs {
  double first_result, replan, execute; // microseconds
  size_t launches;
  uint64_t table_bytes;
} costs;

static double microseconds(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static zkpoly_status finish(const trial *t, zkpoly_error *error) {
  const session *host = t->watch->host;
  return host->api->stream_synchronize(host->context, t->shared.stream, error);
}

// The plan is destroyed each time, so the context alone remembers the size.
static zkpoly_status time_planning(trial *t, double *time, zkpoly_error *error) {
  double times[MEASURE_MAX_RUNS];
  for (uint64_t i = 0; i < t->watch->options.runs; i++) {
    t->watch->host->api->plan_destroy(t->plan);
    t->plan = NULL;
    double start = microseconds();
    TRY(trial_plan(t, &t->plan, error));
    times[i] = microseconds() - start;
  }
  *time = median(times, t->watch->options.runs);
  return ZKPOLY_OK;
}

static zkpoly_status time_enqueueing(const trial *t, double *time, zkpoly_error *error) {
  double times[MEASURE_MAX_RUNS];
  for (uint64_t i = 0; i < t->watch->options.runs; i++) {
    double start = microseconds();
    TRY(trial_run(t, 0, error));
    times[i] = microseconds() - start;
  }
  *time = median(times, t->watch->options.runs);
  return finish(t, error);
}

// Adds to spent->first_result, which already holds the time of loading and planning.
static zkpoly_status measure_costs(const cuda_driver *cuda, trial *t, costs *spent, zkpoly_error *error) {
  const session *host = t->watch->host;
  TRY(host->api->stream_wrap(host->context, cuda->stream, &t->shared.stream, error));
  TRY(trial_allocate(t, error));
  TRY(trial_fill(t, error));
  TRY(finish(t, error));
  double start = microseconds();
  TRY(trial_run(t, 0, error));
  TRY(finish(t, error));
  spent->first_result += microseconds() - start;

  zkpoly_context_info info = {.size = sizeof info};
  TRY(host->api->context_info(host->context, &info, error));
  spent->table_bytes = info.table_bytes;
  TRY(time_planning(t, &spent->replan, error));
  TRY(count_launches(cuda, t, &spent->launches, error));
  return time_enqueueing(t, &spent->execute, error);
}

static zkpoly_status judge(const trial *t, const costs *spent, zkpoly_error *error) {
  const double mebibyte = 1 << 20;
  uint64_t data_bytes = larger(t->sizes.input_bytes, t->sizes.output_bytes);
  uint32_t operation = t->row->kind->operation;
  bool reverses_in_place = (operation == ZKPOLY_OP_NTT || operation == ZKPOLY_OP_INTT) &&
                           input_order(t->row->orders) != output_order(t->row->orders);
  double per_launch = spent->execute / (double)larger(spent->launches, 1);
  double workspace_percent = 100 * (double)t->sizes.workspace_bytes / (double)data_bytes;
  printf("%s,%.1f,%.1f,%.1f,%zu,%.2f,%.2f,%.2f\n", shape_format(t->row).line, spent->first_result / 1e3, spent->replan,
         spent->execute, spent->launches, per_launch, (double)spent->table_bytes / mebibyte, workspace_percent);

  const char *first = spent->first_result < 150e3 ? "" : " first_result_ms";
  const char *replan = spent->replan < 100 ? "" : " replan_us";
  const char *launch = per_launch < 5 ? "" : " launch_us";
  const char *tables = spent->table_bytes < larger(64 << 20, data_bytes / 8) ? "" : " table_mib";
  const char *workspace = !reverses_in_place || workspace_percent <= 1 ? "" : " workspace_percent";
  if (!*first && !*replan && !*launch && !*tables && !*workspace) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_VERIFY_FAILED, "over the limit:%s%s%s%s%s", first, replan, launch, tables, workspace);
}

static zkpoly_status check_row(stopwatch *watch, const shape *row, const void *state, zkpoly_error *error) {
  const process *self = state;
  const session *host = watch->host;
  TRY(host->api->context_trim(host->context, error));
  trial t;
  double start = microseconds();
  zkpoly_status status = trial_open(&t, watch, row, error);
  costs spent = {.first_result = self->load_microseconds + microseconds() - start};
  if (status == ZKPOLY_OK) status = measure_costs(&self->cuda, &t, &spent, error);
  if (status == ZKPOLY_OK) status = judge(&t, &spent, error);
  if (t.shared.stream != watch->stream) host->api->stream_destroy(t.shared.stream);
  trial_close(&t);
  return status;
}

static zkpoly_status check_limits(const shape_list *shapes, measure_options options, zkpoly_error *error) {
  process self;
  session host;
  TRY(cuda_start(&self.cuda, error));
  double start = microseconds();
  TRY(open_gpu_session(&host, error));
  self.load_microseconds = microseconds() - start;
  puts(SHAPE_HEADER ",first_result_ms,replan_us,execute_us,launches,launch_us,table_mib,workspace_percent");
  zkpoly_status status = for_each_row(&host, shapes, options, check_row, &self, error);
  host.api->context_destroy(host.context);
  return status;
}

int main(int count, char **arguments) { return program_main(count, arguments, check_limits); }
