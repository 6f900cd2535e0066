#include "tools/bench/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/failure.h"
#include "tools/common/progress.h"
#include "tools/common/text.h"

#define NAME_COLUMNS "%-10s  %-10s  "

// Rows with a peer that share an op, a layout and, unless `any_field`, a field.
typedef struct group {
  const shape *first;
  bool any_field;
  size_t rows, failed;
  double log_sum, worst;
} group;

typedef struct report {
  bool csv, has_peers;
  group *groups;
  size_t group_count;
} report;

static void print_heading(const report *table, const stopwatch *watch) {
  if (table->csv) {
    puts(SHAPE_HEADER ",ms");
    return;
  }
  const zkpoly_context_info *info = &watch->host->info;
  printf("%s: %s, %" PRIu32 " host threads, %s memory, median of %" PRIu64 "\n", backend_names[info->backend],
         info->description, info->threads, space_names[watch->options.space], watch->options.runs);
  if (info->reason[0]) printf("not on a GPU: %s\n", info->reason);
  printf("\n" NAME_COLUMNS "order  layout       log_n    batch   points          ms      GB/s%s  result\n", "op",
         "field", table->has_peers ? "     peer_ms   ratio" : "");
}

static void print_row(const report *table, const shape *row, const measurement *result, const char *outcome) {
  if (table->csv) {
    printf("%s,", shape_format(row).line);
    if (result->milliseconds > 0) printf("%.5f", result->milliseconds);
    putchar('\n');
    return;
  }
  printf(NAME_COLUMNS "%-5s  %-11s  %5" PRIu64 "  %7" PRIu64 "  %7" PRIu64, row->op, row->field,
         order_names[row->orders], layout_names[row->layout], row->log_length, row->batch, row->points);
  bool timed = result->milliseconds > 0;
  if (timed) {
    printf("  %10.4f  %8.1f", result->milliseconds, (double)result->bytes / result->milliseconds / 1e6);
  } else {
    printf("  %10s  %8s", "-", "-");
  }
  if (timed && row->peer_ms > 0) {
    printf("  %10.4f  %6.2f", row->peer_ms, row->peer_ms / result->milliseconds);
  } else if (table->has_peers) {
    printf("  %10s  %6s", "-", "-");
  }
  printf("  %s\n", outcome);
}

static bool belongs(const group *members, const shape *row) {
  const shape *first = members->first;
  return strcmp(row->op, first->op) == 0 && row->layout == first->layout &&
         (members->any_field || strcmp(row->field, first->field) == 0);
}

static void add_to_group(report *table, const shape *row, bool any_field, double milliseconds) {
  group *found = table->groups, *end = table->groups + table->group_count;
  while (found < end && !(found->any_field == any_field && belongs(found, row))) found++;
  if (found == end) table->groups[table->group_count++] = (group){row, any_field, .worst = INFINITY};
  found->rows++;
  if (milliseconds > 0) {
    found->log_sum += log(row->peer_ms / milliseconds);
    found->worst = fmin(found->worst, row->peer_ms / milliseconds);
  } else {
    found->failed++;
  }
}

static void print_groups(const report *table, bool any_field) {
  for (const group *members = table->groups; members < table->groups + table->group_count; members++) {
    if (members->any_field != any_field) continue;
    printf(NAME_COLUMNS "%-11s  %4zu", members->first->op, any_field ? "all" : members->first->field,
           layout_names[members->first->layout], members->rows);
    if (members->failed < members->rows) {
      printf("  %7.2f  %6.2f", exp(members->log_sum / (double)(members->rows - members->failed)), members->worst);
    }
    if (members->failed) printf("  (%zu failed)", members->failed);
    putchar('\n');
  }
}

static void print_summary(const report *table, size_t rows, size_t failed, bool verified) {
  if (table->has_peers) {
    printf("\npeer_ms over ms\n" NAME_COLUMNS "layout       rows  geomean   worst\n", "op", "field");
    print_groups(table, false);
    print_groups(table, true);
  }
  printf("\n%zu %s, %zu failed\n", rows - failed, verified ? "passed" : "timed", failed);
}

static void print_device_use(const session *host) {
  zkpoly_context_info info = {.size = sizeof info};
  if (host->api->context_info(host->context, &info, NULL) != ZKPOLY_OK || !info.peak_staging_bytes) return;
  printf("peak staging on one device: %" PRIu64 " bytes; tables held: %" PRIu64 " bytes\n", info.peak_staging_bytes,
         info.table_bytes);
}

static size_t report_rows(report *table, stopwatch *watch, const shape_list *shapes) {
  const char *success = watch->options.verify ? "verified" : "unverified";
  size_t failed = 0;
  for (size_t i = 0; i < shapes->count; i++) {
    const shape *row = &shapes->items[i];
    (void)fflush(stdout);
    progress_begin("[%zu/%zu] %s", i + 1, shapes->count, shape_format(row).line);
    measurement result = {0};
    zkpoly_error error;
    bool passed = measure(watch, row, &result, &error) == ZKPOLY_OK;
    progress_end();

    // The time of a wrong result is no figure to keep.
    if (!passed) result = (measurement){0};
    print_row(table, row, &result, passed ? success : "FAILED");
    if (row->peer_ms > 0) {
      add_to_group(table, row, false, result.milliseconds);
      add_to_group(table, row, true, result.milliseconds);
    }
    if (passed) continue;
    failed++;
    (void)fflush(stdout);
    (void)fprintf(stderr, "zkpoly: %s: %s\n", shape_format(row).line, error.message);
  }
  return failed;
}

zkpoly_status report_shapes(const session *host, const shape_list *shapes, measure_options options, bool csv,
                            zkpoly_error *error) {
  report table = {.csv = csv, .groups = calloc(2 * shapes->count, sizeof *table.groups)};
  if (!table.groups) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no memory for %zu rows", shapes->count);
  for (size_t i = 0; i < shapes->count; i++) table.has_peers |= shapes->items[i].peer_ms > 0;

  stopwatch watch;
  zkpoly_status status = stopwatch_open(&watch, host, options, error);
  if (status == ZKPOLY_OK) {
    print_heading(&table, &watch);
    size_t failed = report_rows(&table, &watch, shapes);
    if (!csv) print_summary(&table, shapes->count, failed, options.verify);
    if (!csv) print_device_use(host);
    if (failed) status = FAIL(error, ZKPOLY_VERIFY_FAILED, "%zu of %zu rows failed", failed, shapes->count);
  }
  stopwatch_close(&watch);
  free(table.groups);
  return status;
}
