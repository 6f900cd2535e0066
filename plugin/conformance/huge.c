// Past 2^32 elements, where the reference would take too long and verify is the judge.
#include <stdlib.h>

#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

// Data repeats with this odd period in words, so that an offset that wraps at a power of two reads other values.
enum { PERIOD = (1 << 22) + 15, GUARD_BYTES = 4096, LEAST_GIGABYTES = 60 };

#define CALL(function, ...) (suite.api->function(__VA_ARGS__, error) == ZKPOLY_OK)

static zkpoly_buffer slice(zkpoly_buffer whole, uint64_t first, uint64_t bytes) {
  return (zkpoly_buffer){(uint8_t *)whole.data + first, bytes, whole.space, 0};
}

static bool copy(const task *t, zkpoly_buffer to, zkpoly_buffer from, zkpoly_error *error) {
  return CALL(memory_copy, t->bench->context, &to, &from, t->bench->stream);
}

static bool fill(const task *t, zkpoly_buffer device, zkpoly_buffer period, zkpoly_error *error) {
  uint64_t filled = smaller(period.bytes, device.bytes);
  if (!copy(t, slice(device, 0, filled), slice(period, 0, filled), error)) return false;
  for (; filled < device.bytes; filled *= 2) {
    uint64_t bytes = smaller(filled, device.bytes - filled);
    if (!copy(t, slice(device, filled, bytes), slice(device, 0, bytes), error)) return false;
  }
  return true;
}

static bool guard_is_intact(const task *t, zkpoly_buffer device, zkpoly_buffer period, zkpoly_error *error) {
  uint32_t guard[GUARD_BYTES / 4];
  uint64_t first = device.bytes - GUARD_BYTES;
  if (!copy(t, (zkpoly_buffer){.data = guard, .bytes = GUARD_BYTES}, slice(device, first, GUARD_BYTES), error))
    return false;
  for (uint64_t i = 0; i < COUNT_OF(guard); i++) {
    if (guard[i] != ((const uint32_t *)period.data)[(first / 4 + i) % PERIOD]) return false;
  }
  return true;
}

static void check_huge(const task *t, zkpoly_plan_desc desc, bool in_place, zkpoly_buffer period) {
  zkpoly_error failure = {"wrote past the end of a buffer"}, *error = &failure;
  zkpoly_context *context = t->bench->context;
  zkpoly_plan *plan = NULL;
  zkpoly_digest *digest = NULL;
  zkpoly_plan_info info = {.size = sizeof info};
  const uint32_t shift = 31;
  zkpoly_execute_args args = {.size = sizeof args, .stream = t->bench->stream, .shift = {&shift, sizeof shift}};
  zkpoly_buffer memory[3] = {0}, *given[] = {&args.input, &args.output, &args.points};
  count_case();
  desc.size = sizeof desc;
  bool passed = CALL(plan_create, context, &desc, &plan) && CALL(plan_info, plan, &info);
  const uint64_t bytes[] = {info.input_bytes, in_place ? 0 : info.output_bytes, info.points_bytes};
  for (unsigned i = 0; passed && i < COUNT_OF(memory); i++) {
    if (!bytes[i]) continue;
    passed = CALL(memory_allocate, context, ZKPOLY_SPACE_DEVICE, bytes[i] + GUARD_BYTES, &memory[i]) &&
             fill(t, memory[i], period, error);
    *given[i] = slice(memory[i], 0, bytes[i]);
  }
  if (in_place) args.output = args.input;
  passed = passed && CALL(verify_input, plan, &args, &digest) && CALL(execute, plan, &args) &&
           CALL(verify_output, digest, &args);
  for (unsigned i = 0; i < COUNT_OF(memory); i++) {
    passed = passed && (!bytes[i] || guard_is_intact(t, memory[i], period, error));
    suite.api->memory_free(context, &memory[i]);
  }
  if (!passed)
    report_failure(t, NULL, NULL, "operation %u on a batch of %u: %s", desc.operation, (unsigned)desc.batch,
                   failure.message);
  suite.api->digest_destroy(digest);
  suite.api->plan_destroy(plan);
}

// One task, so that one case at a time holds the device's memory.
static void huge_task(task *t) {
  uint32_t *words = reference_allocate(PERIOD, sizeof *words);
  for (uint64_t i = 0; i < PERIOD; i++) words[i] = (uint32_t)roll_word(&t->dice);
  zkpoly_buffer period = {.data = words, .bytes = PERIOD * sizeof *words};
  const zkpoly_field *babybear = specimen_called("babybear")->made[ZKPOLY_FORM_PLAIN];
  const zkpoly_view reversed = {.order = ZKPOLY_ORDER_REVERSED}, rows = {.layout = ZKPOLY_LAYOUT_INTERLEAVED};
  const zkpoly_view reversed_rows = {rows.layout, reversed.order, 0};
  check_huge(t,
             (zkpoly_plan_desc){
                 .operation = ZKPOLY_OP_NTT, .field = babybear, .length = 1 << 20, .batch = 4097, .output = reversed},
             true, period);
  check_huge(t,
             (zkpoly_plan_desc){.operation = ZKPOLY_OP_EXTEND,
                                .field = babybear,
                                .flags = ZKPOLY_PLAN_FROM_VALUES,
                                .length = 1 << 21,
                                .batch = 514,
                                .blowup = 4,
                                .input = rows,
                                .output = reversed_rows},
             false, period);
  check_huge(t,
             (zkpoly_plan_desc){.operation = ZKPOLY_OP_EVALUATE,
                                .field = specimen_called("babybear_4")->made[ZKPOLY_FORM_MONTGOMERY],
                                .flags = ZKPOLY_PLAN_FROM_VALUES,
                                .length = 1 << 23,
                                .batch = 514,
                                .input = reversed_rows,
                                .point_count = 2},
             false, period);
  // Reordering in place goes through a workspace, which holds only some of these columns at a time.
  check_huge(t, (zkpoly_plan_desc){.operation = ZKPOLY_OP_INTT, .field = babybear, .length = 1 << 20, .batch = 150},
             true, period);
  check_huge(t,
             (zkpoly_plan_desc){.operation = ZKPOLY_OP_NTT,
                                .field = babybear,
                                .length = 1 << 20,
                                .batch = 150,
                                .input = rows,
                                .output = rows},
             true, period);
  free(words);
}

void test_huge(void) {
  zkpoly_device_info device = {.size = sizeof device};
  bool fits = suite.effort == EFFORT_FULL && suite.backend == ZKPOLY_BACKEND_CUDA &&
              suite.api->device_info(0, &device, NULL) == ZKPOLY_OK && device.memory_bytes >> 30 >= LEAST_GIGABYTES;
  run_tasks(fits && field_is_selected(specimen_called("babybear")), huge_task);
}
