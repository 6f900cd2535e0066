// Host data on the stand-in driver, with tiles and pinned buffers made tiny. The CPU backend, verified, is the oracle.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/stand_in/stand_in.h"
#include "plugin/inspect.h"
#include "plugin/testing/fixture.h"
#include "plugin/testing/lazy_streams.h"

enum { CONTIGUOUS = ZKPOLY_LAYOUT_CONTIGUOUS, INTERLEAVED = ZKPOLY_LAYOUT_INTERLEAVED };
enum { NATURAL = ZKPOLY_ORDER_NATURAL, REVERSED = ZKPOLY_ORDER_REVERSED };
enum { EXTEND_FLAGS = ZKPOLY_PLAN_FROM_VALUES | ZKPOLY_PLAN_KEEP_COEFFICIENTS };

static const zkpoly_pair pairs[] = {{20, 1}, {0, 0}, {7, 2}, {20, 0}, {8, 1}, {0, 0}};
static const zkpoly_plan_desc operations[] = {
    {.operation = ZKPOLY_OP_NTT, .length = 32, .batch = 21, .input_length = 20, .input = {.stride = 23}},
    {.operation = ZKPOLY_OP_INTT,
     .length = 32,
     .batch = 21,
     .input = {INTERLEAVED, REVERSED, 25},
     .output = {INTERLEAVED, NATURAL, 22}},
    {.operation = ZKPOLY_OP_EXTEND,
     .flags = EXTEND_FLAGS,
     .length = 16,
     .batch = 21,
     .blowup = 2,
     .output = {INTERLEAVED, REVERSED, 0},
     .coefficients = {.stride = 17}},
    {.operation = ZKPOLY_OP_EVALUATE, .flags = ZKPOLY_PLAN_FROM_VALUES, .length = 32, .batch = 21, .point_count = 3},
    {.operation = ZKPOLY_OP_EVALUATE,
     .length = 100,
     .batch = 21,
     .input = {INTERLEAVED, NATURAL, 0},
     .point_count = 3,
     .pairs = pairs,
     .pair_count = COUNT(pairs)},
    {.operation = ZKPOLY_OP_EVALUATE, .length = 0, .batch = 100, .point_count = 3},
    {.operation = ZKPOLY_OP_QUOTIENT, .length = 32, .batch = 21, .input = {INTERLEAVED, REVERSED, 0}},
    {.operation = ZKPOLY_OP_QUOTIENT, .flags = ZKPOLY_PLAN_ACCUMULATE, .length = 32, .batch = 21},
    {.operation = ZKPOLY_OP_QUOTIENT, .length = 32, .batch = 0},
    {.operation = ZKPOLY_OP_MULTIPLY_SUBTRACT, .length = 75, .batch = 1},
    {.operation = ZKPOLY_OP_ADD,
     .length = 30,
     .batch = 3,
     .input = {INTERLEAVED, NATURAL, 4},
     .output = {INTERLEAVED, NATURAL, 5}},
    {.operation = ZKPOLY_OP_INVERT,
     .length = 30,
     .batch = 1,
     .input = {INTERLEAVED, NATURAL, 2},
     .output = {INTERLEAVED, NATURAL, 0}},
    {.operation = ZKPOLY_OP_SUBTRACT,
     .length = 30,
     .batch = 1,
     .input = {INTERLEAVED, NATURAL, 0},
     .output = {INTERLEAVED, NATURAL, 3}},
    {.operation = ZKPOLY_OP_SCALE,
     .length = 16,
     .batch = 9,
     .input = {.order = REVERSED},
     .output = {.order = REVERSED}},
    {.operation = ZKPOLY_OP_REORDER, .length = 16, .batch = 9, .output = {INTERLEAVED, REVERSED, 10}},
};

static zkpoly_context *cpu, *gpu;
static zkpoly_field *quartic;

static int set_up(void **state) {
  (void)state;
  cpu = open_context(ZKPOLY_BACKEND_CPU, ZKPOLY_CONTEXT_VERIFY);
  gpu = open_context(ZKPOLY_BACKEND_CUDA, 0);
  gpu->tune.least_tile_bytes = 1024;
  gpu->tune.line_bytes = 16;
  gpu->tune.piece_bytes = 100;
  quartic = open_field("babybear", 4);
  return 0;
}

static void nothing_is_leaked(void **state) {
  (void)state;
  API->field_destroy(quartic);
  API->context_destroy(cpu);
  API->context_destroy(gpu);
  assert_int_equal(stand_in_count().live_objects, 0);
}

typedef struct comparison {
  fixture expected, actual;
} comparison;

static void compare_open(comparison *c, zkpoly_plan_desc desc, const char *spaces, bool in_place) {
  if (!desc.field) desc.field = quartic;
  fixture_open(&c->expected, cpu, desc, "h");
  fixture_open(&c->actual, gpu, desc, spaces);
  if (!in_place) return;
  c->expected.args.output = c->expected.args.input;
  c->actual.args.output = c->actual.args.input;
}

static void compare_close(comparison *c) {
  SUCCEEDS(API->execute(c->expected.plan, &c->expected.args, error));
  assert_same_buffers(&c->expected, &c->actual);
  fixture_close(&c->expected);
  fixture_close(&c->actual);
}

static void every_mix_of_spaces_agrees_however_the_streams_interleave(void **state) {
  (void)state;
  const char *const mixes[] = {"h", "p", "hd", "dp", "phd"};
  assert_non_null(staging_stream(gpu->staging, LANE_UPLOAD)); // opened by the test before
  for (size_t i = 0; i < COUNT(operations) * COUNT(mixes); i++) {
    for (staging_lane eager = 0; eager < LANE_COUNT; eager++) {
      comparison c;
      compare_open(&c, operations[i / COUNT(mixes)], mixes[i % COUNT(mixes)], false);
      lazy_streams_start(gpu->gpu, staging_stream(gpu->staging, eager));
      SUCCEEDS(API->execute(c.actual.plan, &c.actual.args, error));
      if (c.actual.args.output.space == ZKPOLY_SPACE_DEVICE) SUCCEEDS(API->stream_synchronize(gpu, NULL, error));
      lazy_streams_stop(gpu->gpu);
      compare_close(&c);
    }
  }
}

// Asks with a budget of one byte, then shows that the figure in the refusal works and that one less does not.
static uint64_t run_on_least_budget(zkpoly_plan_desc desc, const char *spaces, bool in_place) {
  comparison c;
  compare_open(&c, desc, spaces, in_place);
  SUCCEEDS(API->context_trim(gpu, error));
  zkpoly_error refusal;
  gpu->memory_budget = 1;
  assert_int_equal(API->execute(c.actual.plan, &c.actual.args, &refusal), ZKPOLY_OUT_OF_MEMORY);
  uint64_t least = strtoull(strrchr(refusal.message, ' '), NULL, 10);
  gpu->memory_budget = least - 1;
  FAILS(API->execute(c.actual.plan, &c.actual.args, error), ZKPOLY_OUT_OF_MEMORY, "memory_budget is");
  assert_same_buffers(&c.expected, &c.actual);
  gpu->memory_budget = least;
  SUCCEEDS(API->execute(c.actual.plan, &c.actual.args, error));
  assert_true(staging_device_bytes(gpu->staging) <= least);
  gpu->memory_budget = 0;
  compare_close(&c);
  return least;
}

static void the_least_budget_that_a_refusal_names_works(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT(operations); i++) assert_true(run_on_least_budget(operations[i], "hp", false) < 4096);
  assert_true(run_on_least_budget(operations[4], "hhd", false) < 4096);
  const zkpoly_view wide = {.layout = INTERLEAVED};
  zkpoly_plan_desc two_rows = {
      .operation = ZKPOLY_OP_TO_MONTGOMERY, .length = 2, .batch = 2100, .input = wide, .output = wide};
  assert_true(run_on_least_budget(two_rows, "p", true) < 4096);
}

static void a_transform_larger_than_the_budget_is_split(void **state) {
  (void)state;
  zkpoly_field *goldilocks = open_field("goldilocks", 1);
  const char *const mixes[] = {"h", "p", "hd", "dh"};
  for (unsigned variant = 0; variant < 32; variant++) {
    uint64_t length = variant & 16 ? 512 : 1 << 14; // the longer has room for an uneven split
    bool in_place = variant & 8;
    zkpoly_plan_desc desc = {.operation = variant & 4 ? ZKPOLY_OP_INTT : ZKPOLY_OP_NTT,
                             .field = goldilocks,
                             .length = length,
                             .batch = variant & 16 ? 2 : 1,
                             .input = {CONTIGUOUS, variant & 1, length + 1},
                             .output = {CONTIGUOUS, variant >> 1 & 1, length + 1}};
    const char *spaces = mixes[variant / 3 % (in_place ? 2 : 4)];
    assert_true(run_on_least_budget(desc, spaces, in_place) < length * sizeof(uint64_t));

    // With more room the tiles have several columns.
    comparison c;
    compare_open(&c, desc, spaces, in_place);
    gpu->memory_budget = length * sizeof(uint64_t) - 1;
    SUCCEEDS(API->execute(c.actual.plan, &c.actual.args, error));
    gpu->memory_budget = 0;
    compare_close(&c);
  }
  API->field_destroy(goldilocks);
}

static void a_failure_at_any_driver_call_leaves_the_context_usable(void **state) {
  (void)state;
  zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_NTT, .length = 8, .batch = 40};
  unsigned failures = 0;
  for (bool reached = true; reached; failures++) {
    comparison c;
    compare_open(&c, desc, "h", false);
    SUCCEEDS(API->context_trim(gpu, error));
    uint64_t failing = stand_in_count().calls + failures + 1;
    stand_in_configure()->fail_call = failing;
    zkpoly_status status = API->execute(c.actual.plan, &c.actual.args, NULL);
    reached = stand_in_count().calls >= failing;
    stand_in_configure()->fail_call = 0;
    assert_int_equal(status != ZKPOLY_OK, reached);
    assert_int_equal(stand_in_context_depth(), 0);
    SUCCEEDS(API->execute(c.actual.plan, &c.actual.args, error));
    compare_close(&c);
  }
  assert_true(failures > 50);
}

static void staging_is_reused_and_then_wiped(void **state) {
  (void)state;
  comparison c;
  compare_open(&c, operations[0], "h", false);
  SUCCEEDS(API->context_trim(gpu, error));
  stand_in_counts before = stand_in_count();
  SUCCEEDS(API->execute(c.actual.plan, &c.actual.args, error));
  uint64_t held = stand_in_count().live_objects;
  assert_true(held > before.live_objects);
  SUCCEEDS(API->execute(c.actual.plan, &c.actual.args, error));
  assert_int_equal(stand_in_count().live_objects, held);
  SUCCEEDS(API->context_trim(gpu, error));
  assert_int_equal(stand_in_count().live_objects, before.live_objects);
  assert_int_equal(stand_in_count().dirty_releases, before.dirty_releases);
  compare_close(&c);
}

static void verification_reads_more_than_one_pinned_buffer_holds(void **state) {
  (void)state;
  enum { LONG_LINE = (1 << 20) + 100, PITCH = LONG_LINE + 28, SHORT_LINE = 1000, SHORT_PITCH = 1024 };
  fixture x;
  fixture_open(&x, gpu, (zkpoly_plan_desc){.operation = ZKPOLY_OP_NTT, .field = quartic, .length = 1 << 18, .batch = 3},
               "d");
  plan_call call;
  SUCCEEDS(call_check(x.plan, &x.args, &call, error));
  const uint8_t *data = (const uint8_t *)x.args.input.data + 4;
  uint8_t *copy = x.args.output.data;
  SUCCEEDS(inspect_read(x.plan, &call, ROLE_INPUT, 4, LONG_LINE, 2, PITCH, copy, error));
  for (size_t line = 0; line < 2; line++) assert_memory_equal(copy + line * LONG_LINE, data + line * PITCH, LONG_LINE);
  SUCCEEDS(inspect_read(x.plan, &call, ROLE_INPUT, 4, SHORT_LINE, 2500, SHORT_PITCH, copy, error));
  for (size_t line = 0; line < 2500; line++)
    assert_memory_equal(copy + line * SHORT_LINE, data + line * SHORT_PITCH, SHORT_LINE);
  fixture_close(&x);
}

static void *execute_repeatedly(void *argument) {
  fixture *x = argument;
  for (int i = 0; i < 5; i++) {
    if (API->execute(x->plan, &x->args, NULL) != ZKPOLY_OK || API->context_trim(x->context, NULL) != ZKPOLY_OK)
      return x;
  }
  return NULL;
}

static void threads_share_the_pipeline(void **state) {
  (void)state;
  comparison c[6];
  pthread_t threads[COUNT(c)];
  for (size_t i = 0; i < COUNT(c); i++) compare_open(&c[i], operations[i % 4], i % 3 ? "hp" : "d", false);
  for (size_t i = 0; i < COUNT(c); i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, execute_repeatedly, &c[i].actual), 0);
  }
  for (size_t i = 0; i < COUNT(c); i++) {
    void *failed = NULL;
    assert_int_equal(pthread_join(threads[i], &failed), 0);
    assert_null(failed);
  }
  for (size_t i = 0; i < COUNT(c); i++) compare_close(&c[i]);
}

static void copies_of_pageable_memory_make_the_round_trip(void **state) {
  (void)state;
  uint8_t sent[1234];
  uint8_t received[sizeof sent] = {0};
  for (size_t i = 0; i < sizeof sent; i++) sent[i] = (uint8_t)(i % 251);
  zkpoly_buffer device;
  SUCCEEDS(API->memory_allocate(gpu, ZKPOLY_SPACE_DEVICE, sizeof sent, &device, error));
  lazy_streams_start(gpu->gpu, NULL);
  SUCCEEDS(API->memory_copy(gpu, &device, &(zkpoly_buffer){.data = sent, .bytes = sizeof sent}, NULL, error));
  SUCCEEDS(API->memory_copy(gpu, &(zkpoly_buffer){.data = received, .bytes = sizeof sent}, &device, NULL, error));
  lazy_streams_stop(gpu->gpu);
  assert_memory_equal(sent, received, sizeof sent);
  API->memory_free(gpu, &device);
}

static void auto_keeps_only_small_host_jobs_on_the_cpu(void **state) {
  (void)state;
  const struct {
    uint32_t backend;
    uint64_t length;
    const char *spaces;
    bool on_cpu;
  } cases[] = {{ZKPOLY_BACKEND_AUTO, 64, "hp", true},
               {ZKPOLY_BACKEND_AUTO, 64, "hd", false},
               {ZKPOLY_BACKEND_AUTO, 1 << 16, "h", false},
               {ZKPOLY_BACKEND_CUDA, 64, "h", false}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    zkpoly_context *context = open_context(cases[i].backend, ZKPOLY_CONTEXT_VERIFY);
    fixture x;
    fixture_open(
        &x, context,
        (zkpoly_plan_desc){.operation = ZKPOLY_OP_NTT, .field = quartic, .length = cases[i].length, .batch = 1},
        cases[i].spaces);
    SUCCEEDS(API->execute(x.plan, &x.args, error));
    zkpoly_context_info info = {.size = sizeof info};
    SUCCEEDS(API->context_info(context, &info, error));
    assert_int_equal(info.backend, ZKPOLY_BACKEND_CUDA);
    assert_int_equal(info.cpu_executions, cases[i].on_cpu);
    assert_int_equal(info.cuda_executions, !cases[i].on_cpu);
    fixture_close(&x);
    API->context_destroy(context);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_least_budget_that_a_refusal_names_works),
      cmocka_unit_test(every_mix_of_spaces_agrees_however_the_streams_interleave),
      cmocka_unit_test(a_transform_larger_than_the_budget_is_split),
      cmocka_unit_test(a_failure_at_any_driver_call_leaves_the_context_usable),
      cmocka_unit_test(verification_reads_more_than_one_pinned_buffer_holds),
      cmocka_unit_test(threads_share_the_pipeline),
      cmocka_unit_test(copies_of_pageable_memory_make_the_round_trip),
      cmocka_unit_test(auto_keeps_only_small_host_jobs_on_the_cpu),
      cmocka_unit_test(staging_is_reused_and_then_wiped),
      cmocka_unit_test(nothing_is_leaked),
  };
  return cmocka_run_group_tests(tests, set_up, NULL);
}
