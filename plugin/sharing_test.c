// Contexts with several stand-in devices. The CPU backend, verified, is the oracle.
#include <stdlib.h>
#include <string.h>

#include "gpu/stand_in/stand_in.h"
#include "plugin/testing/fixture.h"

enum { INTERLEAVED = ZKPOLY_LAYOUT_INTERLEAVED, NATURAL = ZKPOLY_ORDER_NATURAL, REVERSED = ZKPOLY_ORDER_REVERSED };

static const int32_t devices[] = {2, 0, 1, 0};
static const zkpoly_plan_desc transform = {.operation = ZKPOLY_OP_NTT, .length = 64, .batch = 21};

static zkpoly_context *cpu, *gpus;
static zkpoly_field *quartic;

static int open_devices(void **state) {
  (void)state;
  stand_in_configure()->devices = 3;
  cpu = open_context(ZKPOLY_BACKEND_CPU, ZKPOLY_CONTEXT_VERIFY);
  zkpoly_context_desc desc = {
      .size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA, .devices = devices, .device_count = COUNT(devices)};
  SUCCEEDS(API->context_create(&desc, &gpus, error));
  for (size_t i = 0; i < COUNT(devices); i++) {
    gpus->devices[i]->tune.least_tile_bytes = 256;
    gpus->devices[i]->tune.line_bytes = 16;
    gpus->devices[i]->tune.piece_bytes = 1000;
  }
  quartic = open_field("babybear", 4);
  return 0;
}

static int close_devices(void **state) {
  (void)state;
  API->field_destroy(quartic);
  API->context_destroy(cpu);
  API->context_destroy(gpus);
  stand_in_reset();
  return stand_in_count().live_objects || stand_in_context_depth() ? -1 : 0;
}

static void open_both(fixture *expected, fixture *actual, zkpoly_plan_desc desc, const char *spaces) {
  desc.field = quartic;
  fixture_open(expected, cpu, desc, "h");
  fixture_open(actual, gpus, desc, spaces);
}

static void close_both(fixture *expected, fixture *actual) {
  SUCCEEDS(API->execute(expected->plan, &expected->args, error));
  SUCCEEDS(API->execute(actual->plan, &actual->args, error));
  assert_same_buffers(expected, actual);
  fixture_close(expected);
  fixture_close(actual);
}

// Checks the result, and returns how many devices had a part in it.
static unsigned devices_used(zkpoly_plan_desc desc, const char *spaces, bool in_place) {
  SUCCEEDS(API->context_trim(gpus, error));
  fixture expected, actual;
  open_both(&expected, &actual, desc, spaces);
  if (in_place) {
    expected.args.output = expected.args.input;
    actual.args.output = actual.args.input;
  }
  close_both(&expected, &actual);
  unsigned used = 0;
  for (size_t i = 0; i < COUNT(devices); i++) used += staging_device_bytes(gpus->devices[i]->staging) > 0;
  return used;
}

static void a_host_batch_goes_to_every_device(void **state) {
  (void)state;
  const zkpoly_plan_desc shared[] = {
      {.operation = ZKPOLY_OP_NTT, .length = 32, .batch = 21, .input_length = 20, .input = {.stride = 23}},
      {.operation = ZKPOLY_OP_INTT, .length = 32, .batch = 21, .input = {INTERLEAVED, REVERSED, 25}},
      {.operation = ZKPOLY_OP_EXTEND,
       .flags = ZKPOLY_PLAN_FROM_VALUES | ZKPOLY_PLAN_KEEP_COEFFICIENTS,
       .length = 16,
       .batch = 19,
       .blowup = 2,
       .output = {INTERLEAVED, REVERSED, 0}},
      {.operation = ZKPOLY_OP_EVALUATE, .length = 50, .batch = 9, .point_count = 3},
      {.operation = ZKPOLY_OP_EVALUATE, .length = 0, .batch = 100, .point_count = 3},
      {.operation = ZKPOLY_OP_MULTIPLY_SUBTRACT, .length = 75, .batch = 1},
      {.operation = ZKPOLY_OP_SCALE, .length = 16, .batch = 9},
      {.operation = ZKPOLY_OP_REORDER, .length = 16, .batch = 18, .output = {INTERLEAVED, NATURAL, 20}},
  };
  for (size_t i = 0; i < COUNT(shared); i++) {
    assert_int_equal(devices_used(shared[i], i % 2 ? "hp" : "ph", false), COUNT(devices));
  }
  assert_int_equal(devices_used(transform, "p", true), COUNT(devices));
  assert_int_equal(devices_used((zkpoly_plan_desc){.operation = ZKPOLY_OP_NTT, .length = 256, .batch = 3}, "h", true),
                   3);
}

static void other_work_stays_on_the_first_device(void **state) {
  (void)state;
  const zkpoly_pair pairs[] = {{20, 1}, {0, 0}};
  const zkpoly_plan_desc whole[] = {
      {.operation = ZKPOLY_OP_NTT, .length = 2, .batch = 4},
      {.operation = ZKPOLY_OP_QUOTIENT, .length = 32, .batch = 21},
      {.operation = ZKPOLY_OP_EVALUATE, .length = 32, .batch = 21, .point_count = 2, .pairs = pairs, .pair_count = 2},
  };
  for (size_t i = 0; i < COUNT(whole); i++) assert_int_equal(devices_used(whole[i], "h", false), 1);
  assert_int_equal(devices_used(transform, "hd", false), 1);
  assert_int_equal(devices_used(transform, "d", false), 0);
}

static void each_device_keeps_to_the_budget(void **state) {
  (void)state;
  enum { LENGTH = 1024, BUDGET = LENGTH * sizeof(uint32_t) - 1 };
  for (size_t i = 0; i < COUNT(devices); i++) gpus->devices[i]->memory_budget = BUDGET;
  zkpoly_plan_desc too_long = {.operation = ZKPOLY_OP_NTT, .length = LENGTH, .batch = 5};
  assert_int_equal(devices_used(too_long, "p", false), COUNT(devices));
  zkpoly_context_info info = {.size = sizeof info};
  SUCCEEDS(API->context_info(gpus, &info, error));
  assert_int_equal(info.device, devices[0]);
  assert_uint_in_range(info.peak_staging_bytes, staging_device_bytes(gpus->staging), BUDGET);
}

static void a_failure_on_the_way_keeps_the_input(void **state) {
  (void)state;
  assert_int_equal(devices_used(transform, "h", false), COUNT(devices));
  fixture expected, actual;
  open_both(&expected, &actual, transform, "h");
  uint64_t before = stand_in_count().calls;
  SUCCEEDS(API->execute(actual.plan, &actual.args, error));
  uint64_t calls = stand_in_count().calls - before;
  for (uint64_t later = 1; later < calls; later += 7) {
    stand_in_configure()->fail_call = stand_in_count().calls + later;
    assert_int_not_equal(API->execute(actual.plan, &actual.args, NULL), ZKPOLY_OK);
    assert_memory_equal(actual.args.input.data, expected.args.input.data, expected.args.input.bytes);
  }
  stand_in_configure()->fail_call = 0;
  gpus->devices[2]->memory_budget = 1;
  FAILS(API->execute(actual.plan, &actual.args, error), ZKPOLY_OUT_OF_MEMORY, "on device 1, memory_budget is 1");
  gpus->devices[2]->memory_budget = 0;
  memset(actual.args.output.data, 0, actual.args.output.bytes);
  close_both(&expected, &actual);
}

static void every_device_in_the_list_must_exist(void **state) {
  (void)state;
  const int32_t numbers[] = {0, 1, 3, -2};
  zkpoly_context_desc desc = {.size = sizeof desc, .devices = numbers, .device_count = 3};
  zkpoly_context *context = NULL;
  FAILS(API->context_create(&desc, &context, error), ZKPOLY_BAD_INDEX, "is 3");
  desc.device_count = 4;
  FAILS(API->context_create(&desc, &context, error), ZKPOLY_BAD_INDEX, "devices[3] is -2");
  assert_null(context);
}

#define DEVICES_TEST(test) cmocka_unit_test_setup_teardown(test, open_devices, close_devices)

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICES_TEST(a_host_batch_goes_to_every_device),   DEVICES_TEST(other_work_stays_on_the_first_device),
      DEVICES_TEST(each_device_keeps_to_the_budget),     DEVICES_TEST(a_failure_on_the_way_keeps_the_input),
      DEVICES_TEST(every_device_in_the_list_must_exist),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
