// The plugin as a guest in another program's CUDA: through the ABI, on the stand-in driver.
#include <cmocka.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/driver.h"
#include "gpu/stand_in/stand_in.h"
#include "support/failure.h"

enum { LENGTH = 1024, BATCH = 3, POINTS = 2, PAIRS = 2, WORDS = LENGTH * BATCH, WORKSPACE_BYTES = 1 << 20 };
enum { PLAN_NTT, PLAN_EVALUATE, PLANS };

// A short life of a prover that touches every kind of object.
typedef struct prover {
  const zkpoly_api *api;
  zkpoly_error error;
  zkpoly_context *context;
  zkpoly_field *base, *quartic;
  zkpoly_stream *stream;
  zkpoly_event *event;
  zkpoly_buffer pinned, coefficients, values, results, workspace;
  zkpoly_plan *plans[PLANS];
  uint32_t input[WORDS];
  struct {
    uint32_t values[WORDS], from_host[WORDS], results[4 * PAIRS];
  } output;
} prover;

#define HOST_BUFFER(array) ((zkpoly_buffer){.data = (array), .bytes = sizeof(array)})

static zkpoly_status create_context(prover *p) {
  if (p->context) return ZKPOLY_OK;
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA, .threads = 1};
  return p->api->context_create(&desc, &p->context, &p->error);
}

static zkpoly_status allocate(prover *p, uint32_t space, uint64_t bytes, zkpoly_buffer *buffer) {
  return buffer->data ? ZKPOLY_OK : p->api->memory_allocate(p->context, space, bytes, buffer, &p->error);
}

static zkpoly_status create_plan(prover *p, unsigned which) {
  static const zkpoly_pair pairs[PAIRS] = {{2, 0}, {0, 1}};
  zkpoly_plan_desc desc = {
      .size = sizeof desc, .operation = ZKPOLY_OP_NTT, .field = p->base, .length = LENGTH, .batch = BATCH};
  if (which == PLAN_EVALUATE) {
    desc.operation = ZKPOLY_OP_EVALUATE;
    desc.field = p->quartic;
    desc.flags = ZKPOLY_PLAN_FROM_VALUES;
    desc.point_count = POINTS;
    desc.pairs = pairs;
    desc.pair_count = PAIRS;
  }
  return p->plans[which] ? ZKPOLY_OK : p->api->plan_create(p->context, &desc, &p->plans[which], &p->error);
}

// After a failure, a second call goes on with what the first one made.
static zkpoly_status set_up(prover *p) {
  TRY(create_context(p));
  if (!p->stream) TRY(p->api->stream_create(p->context, &p->stream, &p->error));
  if (!p->event) TRY(p->api->event_create(p->context, &p->event, &p->error));
  TRY(allocate(p, ZKPOLY_SPACE_PINNED, sizeof p->input, &p->pinned));
  TRY(allocate(p, ZKPOLY_SPACE_DEVICE, sizeof p->input, &p->coefficients));
  TRY(allocate(p, ZKPOLY_SPACE_DEVICE, sizeof p->input, &p->values));
  TRY(allocate(p, ZKPOLY_SPACE_DEVICE, sizeof p->output.results, &p->results));
  TRY(allocate(p, ZKPOLY_SPACE_DEVICE, WORKSPACE_BYTES, &p->workspace));
  for (unsigned i = 0; i < PLANS; i++) TRY(create_plan(p, i));
  memcpy(p->pinned.data, p->input, sizeof p->input);
  return p->api->memory_copy(p->context, &p->coefficients, &p->pinned, p->stream, &p->error);
}

static zkpoly_status execute_on_device(prover *p, zkpoly_buffer workspace) {
  zkpoly_execute_args args = {
      .size = sizeof args, .stream = p->stream, .input = p->coefficients, .output = p->values, .workspace = workspace};
  TRY(p->api->execute(p->plans[PLAN_NTT], &args, &p->error));
  args.input = p->values;
  args.output = p->results;
  args.points = p->coefficients; // any elements will do
  return p->api->execute(p->plans[PLAN_EVALUATE], &args, &p->error);
}

static zkpoly_status live(prover *p) {
  const zkpoly_api *api = p->api;
  double milliseconds = 0;
  TRY(set_up(p));
  TRY(execute_on_device(p, (zkpoly_buffer){0}));
  TRY(api->event_record(p->event, p->stream, &p->error));
  TRY(api->stream_wait(p->stream, p->event, &p->error));
  TRY(api->event_elapsed(p->event, p->event, &milliseconds, &p->error));
  TRY(api->memory_copy(p->context, &HOST_BUFFER(p->output.values), &p->values, p->stream, &p->error));
  TRY(api->memory_copy(p->context, &HOST_BUFFER(p->output.results), &p->results, p->stream, &p->error));
  zkpoly_execute_args args = {
      .size = sizeof args, .input = HOST_BUFFER(p->input), .output = HOST_BUFFER(p->output.from_host)};
  TRY(api->execute(p->plans[PLAN_NTT], &args, &p->error));
  TRY(api->context_trim(p->context, &p->error));
  return api->stream_synchronize(p->context, p->stream, &p->error);
}

static void begin(prover *p) {
  *p = (prover){.api = zkpoly_get_api(ZKPOLY_API_VERSION)};
  for (uint32_t i = 0; i < WORDS; i++) p->input[i] = (i + 1) * 2654435761U;
  zkpoly_field_desc desc = {.size = sizeof desc, .name = "babybear"};
  assert_int_equal(p->api->field_create(&desc, &p->base, NULL), ZKPOLY_OK);
  desc.degree = 4;
  assert_int_equal(p->api->field_create(&desc, &p->quartic, NULL), ZKPOLY_OK);
}

static void end(prover *p) {
  for (unsigned i = 0; i < PLANS; i++) p->api->plan_destroy(p->plans[i]);
  zkpoly_buffer *buffers[] = {&p->pinned, &p->coefficients, &p->values, &p->results, &p->workspace};
  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) p->api->memory_free(p->context, buffers[i]);
  p->api->event_destroy(p->event);
  p->api->stream_destroy(p->stream);
  p->api->context_destroy(p->context);
  p->api->field_destroy(p->base);
  p->api->field_destroy(p->quartic);
}

static void assert_left_nothing(void) {
  assert_int_equal(stand_in_count().live_objects, 0);
  assert_int_equal(stand_in_count().device_bytes, 0);
  assert_int_equal(stand_in_context_depth(), 0);
  assert_false(stand_in_is_relaxed());
}

static int reset(void **state) {
  (void)state;
  stand_in_reset();
  return 0;
}

// Returns how many driver calls a life takes.
static uint64_t live_untroubled(prover *p) {
  uint64_t before = stand_in_count().calls;
  begin(p);
  assert_int_equal(live(p), ZKPOLY_OK);
  end(p);
  assert_left_nothing();
  assert_memory_equal(p->output.values, p->output.from_host, sizeof p->output.values);
  return stand_in_count().calls - before;
}

static void fail_each_call(CUresult result) {
  static prover expected;
  static prover p;
  uint64_t calls = live_untroubled(&expected);
  uint64_t reported = 0;
  for (uint64_t call = 1; call <= calls; call++) {
    stand_in_configure()->fail_call = stand_in_count().calls + call;
    stand_in_configure()->fail_result = result;
    begin(&p);
    zkpoly_status status = live(&p);
    assert_int_equal(stand_in_context_depth(), 0);
    if (status != ZKPOLY_OK) {
      reported++;
      assert_true(p.error.message[0]);
      // A driver that fails to start is no usable driver, whatever its reason.
      if (call > 1 && result == CUDA_ERROR_ILLEGAL_ADDRESS) assert_int_equal(status, ZKPOLY_DEVICE_LOST);
      if (result == CUDA_ERROR_OUT_OF_MEMORY) assert_int_equal(status, ZKPOLY_OUT_OF_MEMORY);
      status = live(&p);
    }
    if (status == ZKPOLY_OK) {
      assert_memory_equal(&p.output, &expected.output, sizeof p.output);
    } else {
      assert_int_equal(result, CUDA_ERROR_ILLEGAL_ADDRESS);
      assert_int_equal(status, ZKPOLY_DEVICE_LOST);
    }
    end(&p);
    assert_left_nothing();
    stand_in_reset();
  }
  assert_true(reported > calls / 2);
}

static void any_call_may_fail_once(void **state) {
  (void)state;
  fail_each_call(CUDA_ERROR_OUT_OF_MEMORY);
}

static void the_device_may_be_lost_at_any_call(void **state) {
  (void)state;
  fail_each_call(CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void assert_refused(uint64_t *setting, uint64_t value, zkpoly_status status, const char *words) {
  static prover p;
  *setting = value;
  begin(&p);
  assert_int_equal(create_context(&p), status);
  if (!strstr(p.error.message, words)) fail_msg("\"%s\" does not say \"%s\"", p.error.message, words);
  end(&p);
  assert_left_nothing();
  stand_in_reset();
}

static void an_unusable_driver_says_why(void **state) {
  (void)state;
  stand_in_settings *settings = stand_in_configure();
  assert_refused(&settings->driver_version, 0, ZKPOLY_NO_DRIVER, "stub");
  assert_refused(&settings->driver_version, 11080, ZKPOLY_NO_DRIVER, "too old: it supports CUDA 11.8");
  assert_refused(&settings->devices, 0, ZKPOLY_NO_DEVICE, "no CUDA device is visible");
  assert_refused(&settings->compute_capability, 70, ZKPOLY_NO_DEVICE, "compute capability is 7.0");
}

static void smaller_cards_give_the_same_results(void **state) {
  (void)state;
  static prover expected;
  static prover p;
  live_untroubled(&expected);
  for (uint64_t kb = 64; kb <= 99; kb += 35) {
    stand_in_configure()->shared_kb = kb;
    live_untroubled(&p);
    assert_memory_equal(&p.output, &expected.output, sizeof p.output);
  }
}

static void the_hosts_own_device_stays_current_and_apart(void **state) {
  (void)state;
  static prover p;
  stand_in_configure()->devices = 2;
  driver cuda;
  CUcontext hosts = NULL;
  CUcontext current = NULL;
  CUstream foreign_stream = NULL;
  CUdeviceptr foreign_memory = 0;
  assert_int_equal(driver_load(&cuda, NULL), ZKPOLY_OK);
  assert_int_equal(cuda.context_retain(&hosts, 1), CUDA_SUCCESS);
  assert_int_equal(cuda.context_push(hosts), CUDA_SUCCESS);
  assert_int_equal(cuda.stream_create(&foreign_stream, 0), CUDA_SUCCESS);
  assert_int_equal(cuda.allocate(&foreign_memory, sizeof p.input), CUDA_SUCCESS);

  begin(&p);
  assert_int_equal(live(&p), ZKPOLY_OK);
  zkpoly_stream *wrapped = NULL;
  assert_int_equal(p.api->stream_wrap(p.context, foreign_stream, &wrapped, NULL), ZKPOLY_WRONG_CONTEXT);
  zkpoly_buffer foreign = {
      .data = device_pointer(foreign_memory), .bytes = sizeof p.input, .space = ZKPOLY_SPACE_DEVICE};
  assert_int_equal(p.api->memory_copy(p.context, &p.values, &foreign, NULL, &p.error), ZKPOLY_BAD_BUFFER);
  assert_non_null(strstr(p.error.message, "on device 1"));
  end(&p);

  assert_int_equal(cuda.free(foreign_memory), CUDA_SUCCESS);
  assert_int_equal(cuda.stream_destroy(foreign_stream), CUDA_SUCCESS);
  assert_int_equal(cuda.context_pop(&current), CUDA_SUCCESS);
  assert_ptr_equal(current, hosts);
  assert_int_equal(cuda.context_release(1), CUDA_SUCCESS);
  assert_left_nothing();
}

static void a_buffer_must_be_what_it_claims(void **state) {
  (void)state;
  static prover p;
  begin(&p);
  assert_int_equal(set_up(&p), ZKPOLY_OK);
  const zkpoly_buffer wrong[] = {
      {.data = p.input, .bytes = sizeof p.input, .space = ZKPOLY_SPACE_DEVICE},
      {.data = p.input, .bytes = sizeof p.input, .space = ZKPOLY_SPACE_PINNED},
      {.data = p.coefficients.data, .bytes = sizeof p.input, .space = ZKPOLY_SPACE_HOST},
      {.data = (char *)p.coefficients.data + 16, .bytes = sizeof p.input, .space = ZKPOLY_SPACE_DEVICE},
  };
  uint64_t launches = stand_in_count().launches;
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
    zkpoly_execute_args args = {.size = sizeof args, .input = wrong[i], .output = p.values};
    assert_int_equal(p.api->execute(p.plans[PLAN_NTT], &args, &p.error), ZKPOLY_BAD_BUFFER);
    assert_non_null(strstr(p.error.message, "input"));
  }
  assert_int_equal(stand_in_count().launches, launches);
  end(&p);
}

static void nothing_disturbs_a_stream_capture(void **state) {
  (void)state;
  static prover p;
  uint64_t unrelaxed = stand_in_count().unrelaxed_calls;
  begin(&p);
  assert_int_equal(set_up(&p), ZKPOLY_OK);
  stand_in_counts before = stand_in_count();
  assert_int_equal(execute_on_device(&p, p.workspace), ZKPOLY_OK);
  stand_in_counts after = stand_in_count();
  assert_true(after.launches > before.launches);
  assert_int_equal(after.unsafe_calls, before.unsafe_calls);
  assert_int_equal(after.device_bytes, before.device_bytes);
  assert_int_equal(live(&p), ZKPOLY_OK);
  end(&p);
  assert_int_equal(stand_in_count().unrelaxed_calls, unrelaxed);
}

static void only_freeing_memory_waits_for_the_device(void **state) {
  (void)state;
  static prover p;
  begin(&p);
  uint64_t waits = stand_in_count().device_waits;
  assert_int_equal(set_up(&p), ZKPOLY_OK);
  assert_int_equal(execute_on_device(&p, p.workspace), ZKPOLY_OK);
  assert_int_equal(p.api->context_trim(p.context, NULL), ZKPOLY_OK);
  p.api->plan_destroy(p.plans[PLAN_EVALUATE]);
  p.plans[PLAN_EVALUATE] = NULL;
  assert_int_equal(stand_in_count().device_waits, waits);
  p.api->memory_free(p.context, &p.values);
  assert_int_equal(stand_in_count().device_waits, waits + 1);
  end(&p);
  assert_left_nothing();
}

static void memory_stays_as_it_is_until_a_wait_succeeds(void **state) {
  (void)state;
  static prover p;
  begin(&p);
  assert_int_equal(set_up(&p), ZKPOLY_OK);
  const zkpoly_buffer in_use = p.coefficients;
  uint64_t bytes = stand_in_count().device_bytes;
  stand_in_configure()->is_capturing = true;
  p.api->memory_free(p.context, &p.coefficients);
  assert_int_equal(stand_in_count().device_bytes, bytes);
  assert_memory_equal(in_use.data, p.input, sizeof p.input);
  stand_in_configure()->is_capturing = false;
  assert_int_equal(p.api->context_trim(p.context, NULL), ZKPOLY_OK);
  assert_int_equal(stand_in_count().device_bytes, bytes - in_use.bytes);
  end(&p);
  assert_left_nothing();
}

static void a_full_card_works_again_once_there_is_room(void **state) {
  (void)state;
  static prover p;
  zkpoly_buffer filler = {0};
  stand_in_configure()->memory_mb = 64;
  begin(&p);
  assert_int_equal(set_up(&p), ZKPOLY_OK);
  assert_int_equal(allocate(&p, ZKPOLY_SPACE_DEVICE, (64 << 20) - stand_in_count().device_bytes, &filler), ZKPOLY_OK);
  assert_int_equal(live(&p), ZKPOLY_OUT_OF_MEMORY);
  p.api->memory_free(p.context, &filler);
  assert_int_equal(live(&p), ZKPOLY_OK);
  end(&p);
  assert_left_nothing();
}

// Tables hold no secrets and are not cleared, so a life that never executes sets the count to compare with.
static void memory_that_held_data_is_cleared(void **state) {
  (void)state;
  static prover p;
  uint64_t start = stand_in_count().dirty_releases;
  begin(&p);
  assert_int_equal(set_up(&p), ZKPOLY_OK);
  zkpoly_buffer *buffers[] = {&p.pinned, &p.coefficients};
  for (size_t i = 0; i < 2; i++) p.api->memory_free(p.context, buffers[i]);
  assert_int_equal(stand_in_count().dirty_releases, start);
  end(&p);
  uint64_t tables = stand_in_count().dirty_releases - start;
  live_untroubled(&p);
  assert_int_equal(stand_in_count().dirty_releases - start, 2 * tables);
}

static void a_forked_child_gets_an_error_and_never_calls_the_driver(void **state) {
  (void)state;
  static prover p;
  begin(&p);
  assert_int_equal(live(&p), ZKPOLY_OK);
  pid_t child = fork();
  if (!child) {
    stand_in_counts before = stand_in_count();
    bool refused = execute_on_device(&p, p.workspace) == ZKPOLY_WRONG_CONTEXT && strstr(p.error.message, "fork");
    end(&p);
    bool untouched = stand_in_count().calls == before.calls && stand_in_count().live_objects == before.live_objects;
    p.context = NULL;
    bool explained = create_context(&p) == ZKPOLY_NO_DRIVER && strstr(p.error.message, "fork");
    _exit(refused && untouched && explained ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_int_equal(live(&p), ZKPOLY_OK);
  end(&p);
  assert_left_nothing();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(an_unusable_driver_says_why, reset),
      cmocka_unit_test_setup(smaller_cards_give_the_same_results, reset),
      cmocka_unit_test_setup(the_hosts_own_device_stays_current_and_apart, reset),
      cmocka_unit_test_setup(a_buffer_must_be_what_it_claims, reset),
      cmocka_unit_test_setup(nothing_disturbs_a_stream_capture, reset),
      cmocka_unit_test_setup(only_freeing_memory_waits_for_the_device, reset),
      cmocka_unit_test_setup(memory_stays_as_it_is_until_a_wait_succeeds, reset),
      cmocka_unit_test_setup(a_full_card_works_again_once_there_is_room, reset),
      cmocka_unit_test_setup(memory_that_held_data_is_cleared, reset),
      cmocka_unit_test_setup(a_forked_child_gets_an_error_and_never_calls_the_driver, reset),
      cmocka_unit_test_setup(any_call_may_fail_once, reset),
      cmocka_unit_test_setup(the_device_may_be_lost_at_any_call, reset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
