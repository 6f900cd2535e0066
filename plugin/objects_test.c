// The table, versions, contexts, streams, events and memory.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/stand_in/stand_in.h"
#include "plugin/testing/fixture.h"

static void the_table_is_full(void **state) {
  (void)state;
  assert_null(zkpoly_get_api(0));
  assert_null(zkpoly_get_api(ZKPOLY_API_VERSION + 1));
  assert_int_equal(API->size, sizeof *API);
  for (size_t at = offsetof(zkpoly_api, release); at < sizeof *API; at += sizeof(uintptr_t)) {
    uintptr_t slot = 0;
    memcpy(&slot, (const uint8_t *)API + at, sizeof slot);
    assert_int_not_equal(slot, 0);
  }
  assert_string_equal(API->status_name(ZKPOLY_VERIFY_FAILED), "ZKPOLY_VERIFY_FAILED");
  assert_string_equal(API->status_name(-1), "unknown status");
}

static void null_arguments_are_named(void **state) {
  (void)state;
  zkpoly_context *context = open_context(ZKPOLY_BACKEND_CPU, 0);
  zkpoly_plan *plan = NULL;
  zkpoly_field *created = NULL;
  zkpoly_buffer buffer = {0};
  zkpoly_plan_desc desc = {.size = sizeof desc};
  const zkpoly_status null = ZKPOLY_NULL_ARGUMENT;
  FAILS(API->device_count(NULL, error), null, "count");
  FAILS(API->device_info(0, NULL, error), null, "info");
  FAILS(API->context_create(NULL, NULL, error), null, "context");
  FAILS(API->context_info(context, NULL, error), null, "info");
  FAILS(API->context_trim(NULL, error), null, "context");
  FAILS(API->field_create(NULL, &created, error), null, "desc");
  FAILS(API->field_info(NULL, NULL, error), null, "field");
  FAILS(API->field_root(NULL, 1, &buffer, sizeof buffer, error), null, "field");
  FAILS(API->stream_create(context, NULL, error), null, "stream");
  FAILS(API->stream_synchronize(NULL, NULL, error), null, "context");
  FAILS(API->stream_wait(NULL, NULL, error), null, "event");
  FAILS(API->event_create(context, NULL, error), null, "event");
  FAILS(API->event_record(NULL, NULL, error), null, "event");
  FAILS(API->event_synchronize(NULL, error), null, "event");
  FAILS(API->event_elapsed(NULL, NULL, NULL, error), null, "start");
  FAILS(API->memory_allocate(NULL, 0, 1, &buffer, error), null, "context");
  FAILS(API->memory_copy(context, &buffer, NULL, NULL, error), null, "from");
  FAILS(API->plan_create(context, NULL, &plan, error), null, "desc");
  FAILS(API->plan_create(context, &desc, &plan, error), null, "desc.field");
  FAILS(API->plan_info(NULL, NULL, error), null, "plan");
  FAILS(API->execute(NULL, NULL, error), null, "plan");
  assert_int_equal(API->execute(NULL, NULL, NULL), null);
  API->plan_destroy(NULL);
  API->event_destroy(NULL);
  API->stream_destroy(NULL);
  API->field_destroy(NULL);
  API->memory_free(context, NULL);
  API->context_destroy(NULL);
  API->context_destroy(context);
}

// A copy that ends at `size`, so that a sanitizer sees any access beyond.
static void *shortened(const void *whole, uint32_t size) {
  void *copy = test_malloc(size);
  memcpy(copy, whole, size);
  memcpy(copy, &size, sizeof size);
  return copy;
}

static void older_and_newer_descriptors_work(void **state) {
  (void)state;
  zkpoly_context *context = NULL;
  void *older =
      shortened(&(zkpoly_context_desc){.backend = ZKPOLY_BACKEND_CPU}, offsetof(zkpoly_context_desc, threads));
  SUCCEEDS(API->context_create(older, &context, error));
  test_free(older);

  zkpoly_field *small = open_prime_field(17);
  zkpoly_plan *plan = NULL;
  struct {
    zkpoly_plan_desc known;
    uint64_t later;
  } newer = {{sizeof newer, ZKPOLY_OP_NTT, small, .length = 2, .batch = 1}, 1};
  FAILS(API->plan_create(context, &newer.known, &plan, error), ZKPOLY_BAD_OPTION, "nonzero byte");
  newer.later = 0;
  SUCCEEDS(API->plan_create(context, &newer.known, &plan, error));
  API->plan_destroy(plan);
  newer.known.size = offsetof(zkpoly_plan_desc, field) + 4;
  FAILS(API->plan_create(context, &newer.known, &plan, error), ZKPOLY_BAD_OPTION, "desc.size is 12");
  older = shortened(&newer.known, offsetof(zkpoly_plan_desc, input));
  SUCCEEDS(API->plan_create(context, older, &plan, error));
  test_free(older);

  zkpoly_plan_info info = {.size = offsetof(zkpoly_plan_info, output_bytes), .output_bytes = 99};
  SUCCEEDS(API->plan_info(plan, &info, error));
  assert_int_equal(info.size, offsetof(zkpoly_plan_info, output_bytes));
  assert_int_equal(info.input_bytes, 8);
  assert_int_equal(info.output_bytes, 99);

  uint32_t data[] = {5, 7};
  zkpoly_buffer buffer = {.data = data, .bytes = sizeof data};
  older =
      shortened(&(zkpoly_execute_args){.input = buffer, .output = buffer}, offsetof(zkpoly_execute_args, workspace));
  SUCCEEDS(API->execute(plan, older, error));
  test_free(older);
  assert_int_equal(data[0], 12);
  assert_int_equal(data[1], 15);
  API->plan_destroy(plan);
  API->field_destroy(small);
  API->context_destroy(context);
}

static zkpoly_context_info info_of(uint32_t kind, uint32_t flags) {
  zkpoly_context *context = open_context(kind, flags);
  zkpoly_context_info info = {.size = sizeof info};
  SUCCEEDS(API->context_info(context, &info, error));
  API->context_destroy(context);
  return info;
}

static void contexts_take_the_backend_that_was_asked_for(void **state) {
  (void)state;
  zkpoly_context *context = NULL;
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA};
  stand_in_configure()->devices = 0;
  FAILS(API->context_create(&desc, &context, error), ZKPOLY_NO_DEVICE, "device");
  zkpoly_context_info info = info_of(ZKPOLY_BACKEND_AUTO, 0);
  assert_int_equal(info.backend, ZKPOLY_BACKEND_CPU);
  assert_int_equal(info.device, -1);
  assert_non_null(strstr(info.reason, "device"));
  stand_in_reset();

  setenv("ZKPOLY_BACKEND", "cpu", 1);
  assert_int_equal(info_of(ZKPOLY_BACKEND_AUTO, 0).backend, ZKPOLY_BACKEND_CUDA);
  assert_int_equal(info_of(ZKPOLY_BACKEND_AUTO, ZKPOLY_CONTEXT_ENVIRONMENT).backend, ZKPOLY_BACKEND_CPU);
  assert_int_equal(info_of(ZKPOLY_BACKEND_CUDA, ZKPOLY_CONTEXT_ENVIRONMENT).backend, ZKPOLY_BACKEND_CUDA);
  desc = (zkpoly_context_desc){.size = sizeof desc, .flags = ZKPOLY_CONTEXT_ENVIRONMENT};
  setenv("ZKPOLY_VERIFY", "1", 1);
  SUCCEEDS(API->context_create(&desc, &context, error));
  assert_true(context->verifies);
  API->context_destroy(context);
  setenv("ZKPOLY_VERIFY", "yes", 1);
  FAILS(API->context_create(&desc, &context, error), ZKPOLY_BAD_OPTION, "ZKPOLY_VERIFY is \"yes\"");
  setenv("ZKPOLY_BACKEND", "gpu", 1);
  FAILS(API->context_create(&desc, &context, error), ZKPOLY_BAD_OPTION, "ZKPOLY_BACKEND is \"gpu\"");
}

static void bad_contexts_are_refused(void **state) {
  (void)state;
  const int32_t devices[] = {7, -1};
  const struct {
    zkpoly_status status;
    const char *words;
    zkpoly_context_desc desc;
  } cases[] = {
      {ZKPOLY_BAD_OPTION, "flags is 0x4", {.flags = 4}},
      {ZKPOLY_BAD_OPTION, "backend is 3", {.backend = 3}},
      {ZKPOLY_BAD_SIZE, "threads is 5000", {.threads = 5000}},
      {ZKPOLY_BAD_SIZE, "device_count is 17", {.devices = devices, .device_count = 17}},
      {ZKPOLY_NULL_ARGUMENT, "devices is null", {.device_count = 1}},
      {ZKPOLY_BAD_INDEX, "is 7", {.devices = devices, .device_count = 1}},
      {ZKPOLY_BAD_INDEX, "is -1", {.devices = devices + 1, .device_count = 1}},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    zkpoly_context_desc desc = cases[i].desc;
    desc.size = sizeof desc;
    zkpoly_context *context = NULL;
    FAILS(API->context_create(&desc, &context, error), cases[i].status, cases[i].words);
    assert_null(context);
  }
}

static void streams_events_and_copies_work_on_both_backends(void **state) {
  (void)state;
  for (uint32_t kind = ZKPOLY_BACKEND_CPU; kind <= ZKPOLY_BACKEND_CUDA; kind++) {
    zkpoly_context *context = open_context(kind, 0);
    zkpoly_stream *stream = NULL;
    zkpoly_event *event = NULL;
    zkpoly_buffer device;
    double milliseconds = -1;
    char text[] = "abcdefgh";
    zkpoly_buffer front = {.data = text, .bytes = 4};
    zkpoly_buffer back = {.data = text + 4, .bytes = 4};
    SUCCEEDS(API->stream_create(context, &stream, error));
    SUCCEEDS(API->event_create(context, &event, error));
    FAILS(API->event_elapsed(event, event, &milliseconds, error), ZKPOLY_BAD_OPTION, "never been recorded");
    FAILS(API->memory_allocate(context, 3, 4, &device, error), ZKPOLY_BAD_OPTION, "space is 3");
    FAILS(API->memory_allocate(context, 0, UINT64_MAX, &device, error), ZKPOLY_OUT_OF_MEMORY, "the limit");
    SUCCEEDS(API->memory_allocate(context, ZKPOLY_SPACE_DEVICE, 4, &device, error));
    FAILS(API->memory_copy(context, &device, &(zkpoly_buffer){.data = text, .bytes = 5}, stream, error),
          ZKPOLY_BAD_BUFFER, "to.bytes is 4");
    FAILS(API->memory_copy(context, &back, &(zkpoly_buffer){.data = text + 1, .bytes = 4}, stream, error),
          ZKPOLY_BAD_BUFFER, "overlaps");
    SUCCEEDS(API->memory_copy(context, &device, &front, stream, error));
    SUCCEEDS(API->event_record(event, stream, error));
    SUCCEEDS(API->stream_wait(NULL, event, error));
    SUCCEEDS(API->memory_copy(context, &back, &device, NULL, error));
    assert_string_equal(text, "abcdabcd");
    SUCCEEDS(API->event_elapsed(event, event, &milliseconds, error));
    assert_true(milliseconds == 0);
    API->memory_free(context, &device);
    assert_null(device.data);
    API->event_destroy(event);
    API->stream_destroy(stream);
    API->context_destroy(context);
  }
  assert_int_equal(stand_in_count().live_objects, 0);
}

typedef struct sharer {
  fixture own;
  const zkpoly_plan *shared;
  zkpoly_status status;
} sharer;

static void *use_shared_plan(void *argument) {
  sharer *s = argument;
  for (int i = 0; i < 10 && s->status == ZKPOLY_OK; i++) s->status = API->execute(s->shared, &s->own.args, NULL);
  return NULL;
}

static void threads_share_a_plan_that_outlives_its_field(void **state) {
  (void)state;
  for (uint32_t kind = ZKPOLY_BACKEND_CPU; kind <= ZKPOLY_BACKEND_CUDA; kind++) {
    zkpoly_context *context = open_context(kind, ZKPOLY_CONTEXT_VERIFY);
    zkpoly_field *goldilocks = open_field("goldilocks", 1);
    zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_EXTEND,
                             .field = goldilocks,
                             .flags = ZKPOLY_PLAN_FROM_VALUES,
                             .length = 64,
                             .batch = 3,
                             .blowup = 2};
    sharer sharers[8] = {0};
    pthread_t threads[COUNT(sharers)];
    for (size_t i = 0; i < COUNT(sharers); i++) fixture_open(&sharers[i].own, context, desc, "d");
    API->field_destroy(goldilocks);
    for (size_t i = 0; i < COUNT(sharers); i++) {
      sharers[i].shared = sharers[0].own.plan;
      sharers[i].own.scalars[0][0] = (uint8_t)i;
      assert_int_equal(pthread_create(&threads[i], NULL, use_shared_plan, &sharers[i]), 0);
    }
    for (size_t i = 0; i < COUNT(sharers); i++) assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (size_t i = 0; i < COUNT(sharers); i++) {
      assert_int_equal(sharers[i].status, ZKPOLY_OK);
      fixture_close(&sharers[i].own);
    }
    assert_int_equal(context->cpu_executions + context->cuda_executions, 10 * COUNT(sharers));
    API->context_destroy(context);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_table_is_full),
      cmocka_unit_test(null_arguments_are_named),
      cmocka_unit_test(older_and_newer_descriptors_work),
      cmocka_unit_test(contexts_take_the_backend_that_was_asked_for),
      cmocka_unit_test(bad_contexts_are_refused),
      cmocka_unit_test(streams_events_and_copies_work_on_both_backends),
      cmocka_unit_test(threads_share_a_plan_that_outlives_its_field),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
