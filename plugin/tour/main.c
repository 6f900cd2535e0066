// A tour of every GPU kernel and every kind of launch, in few and small cases, for tools that make kernels very slow.
// It plans thousands of cases without running them, and keeps those that launch something new.
#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/tour/launches.h"
#include "plugin/tour/stops.h"

static const char usage[] =
    "usage: tour          choose the stops, and run them\n"
    "       tour --list   only print their numbers\n"
    "       tour STOP...  run those, on one thread\n"
    "       tour --all    run every case from which they are chosen\n";

static bool is_wanted[STOP_COUNT], only_lists, runs_all;
static trait_list traits[STOP_COUNT];
static uint64_t costs[STOP_COUNT]; // in words of data
static unsigned current_card;

enum { LEAST_COST = 1 << 13 };

static void plan_stop(task *t) {
  const uint64_t stop = t->index * CARD_COUNT + current_card;
  arrangement a;
  const recipe r = draw_stop(t, stop, &a);
  problem p = problem_solve(&r);
  trial planned;
  collect_traits(&traits[stop]);
  if (trial_open(&planned, t, &p, a)) trial_execute(&planned);
  collect_traits(NULL);
  costs[stop] = LEAST_COST;
  for (operand role = INPUT; role < OPERAND_COUNT; role++)
    costs[stop] += planned.buffers[role].bytes / sizeof(uint32_t);
  trial_close(&planned);
  problem_free(&p);
}

static void run_stop(task *t) {
  const uint64_t stop = t->index * CARD_COUNT + current_card;
  if (!is_wanted[stop]) return;
  arrangement a;
  const recipe r = draw_stop(t, stop, &a);
  problem p = problem_solve(&r);
  check_arranged(t, &p, a);
  problem_free(&p);
}

static bool is_visited(unsigned card) {
  bool visited = false;
  for (unsigned stop = card; stop < STOP_COUNT; stop += CARD_COUNT) visited |= is_wanted[stop];
  return visited;
}

static void on_each_card(task_body body) {
  for (current_card = 0; current_card < CARD_COUNT; current_card++) {
    if (body == run_stop && !is_visited(current_card)) continue;
    zkpoly_error error;
    if (open_card(current_card, body == plan_stop, &suite.context, &error) != ZKPOLY_OK) fail_msg("%s", error.message);
    run_tasks(STOP_COUNT / CARD_COUNT, body);
    suite.api->context_destroy(suite.context);
  }
}

// Those that add the most for their size come first, so that few are needed.
static void choose(void **state) {
  (void)state;
  suite.effort = EFFORT_QUICK;
  on_each_card(plan_stop);
  unsigned chosen = 0;
  uint64_t words = 0;
  for (uint64_t price = 8; price < UINT32_MAX; price += price / 2) {
    for (unsigned stop = 0; stop < STOP_COUNT; stop++) {
      if (new_traits(&traits[stop], false) * price < costs[stop]) continue;
      new_traits(&traits[stop], true);
      is_wanted[stop] = true;
      chosen++;
      words += costs[stop] - LEAST_COST;
      if (only_lists) print_message("stop %u\n", stop);
    }
  }
  print_message("%u stops with %ju words of data reach %u kernels\n", chosen, (uintmax_t)words, launched_kernels());
  assert_int_equal(report_unreached_kernels(), 0);
}

// A sample's buffers end with their allocations, so that a tool sees a stray read.
static void visit(void **state) {
  (void)state;
  suite.effort = runs_all ? EFFORT_QUICK : EFFORT_SAMPLE;
  on_each_card(run_stop);
}

static bool want_stops(int count, char **numbers) {
  for (int i = 0; i < count; i++) {
    char *end = NULL;
    const unsigned long stop = strtoul(numbers[i], &end, 10);
    if (end == numbers[i] || *end || stop >= STOP_COUNT) return false;
    is_wanted[stop] = true;
  }
  return true;
}

int main(int count, char **arguments) {
  runs_all = count == 2 && strcmp(arguments[1], "--all") == 0;
  only_lists = count == 2 && strcmp(arguments[1], "--list") == 0;
  const bool is_told = count > 1 && !runs_all && !only_lists;
  if (is_told && !want_stops(count - 1, arguments + 1)) {
    (void)fputs(usage, stderr);
    return 2;
  }
  if (runs_all) memset(is_wanted, true, sizeof is_wanted);
  if (runs_all || is_told) cmocka_set_test_filter("visit");
  if (only_lists) cmocka_set_test_filter("choose");
  suite = (suite_settings){
      .api = zkpoly_get_api(ZKPOLY_API_VERSION), .backend = ZKPOLY_BACKEND_CUDA, .field = "*", .only_task = EVERY_TASK};
  if (pool_create(is_told, &suite.pool, NULL) != ZKPOLY_OK || !specimens_create(suite.api, suite.pool)) return 1;
  const struct CMUnitTest tests[] = {{"choose", choose, begin_test, end_test, "choose"},
                                     {"visit", visit, begin_test, end_test, "visit"}};
  const int failed = cmocka_run_group_tests_name("tour", tests, NULL, NULL);
  specimens_destroy(suite.api);
  pool_destroy(suite.pool);
  return failed != 0;
}
