// Bad descriptors and arguments: each gets its status and a message, and nothing is launched or written.
#include <string.h>

#include "gpu/stand_in/stand_in.h"
#include "plugin/testing/fixture.h"

static zkpoly_context *gpu;
static zkpoly_field *quartic;

static int set_up(void **state) {
  (void)state;
  gpu = open_context(ZKPOLY_BACKEND_CUDA, 0);
  quartic = open_field("babybear", 4);
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  API->field_destroy(quartic);
  API->context_destroy(gpu);
  return 0;
}

static void bad_plans_are_refused(void **state) {
  (void)state;
  enum { NTT = ZKPOLY_OP_NTT, EXTEND = ZKPOLY_OP_EXTEND, EVALUATE = ZKPOLY_OP_EVALUATE, ADD = ZKPOLY_OP_ADD };
  uint32_t root_of_order_8[2] = {0};
  SUCCEEDS(API->field_root(quartic, 8, root_of_order_8, sizeof root_of_order_8, error));
  const zkpoly_pair pairs[] = {{0, 0}, {2, 3}};
  const uint64_t huge = UINT64_C(1) << 32;
  const struct {
    zkpoly_status status;
    const char *words;
    zkpoly_plan_desc desc;
  } cases[] = {
      {ZKPOLY_BAD_OPTION, "operation is 0", {.length = 4}},
      {ZKPOLY_BAD_OPTION, "operation is 15", {.operation = 15}},
      {ZKPOLY_BAD_OPTION, "flags is 0x1", {.operation = NTT, .flags = 1, .length = 4}},
      {ZKPOLY_BAD_OPTION, "desc.blowup is set", {.operation = NTT, .length = 4, .blowup = 2}},
      {ZKPOLY_BAD_OPTION, "desc.root is set", {.operation = EVALUATE, .length = 8, .root = {root_of_order_8, 4}}},
      {ZKPOLY_BAD_OPTION, "desc.output is set", {.operation = EVALUATE, .output.stride = 1}},
      {ZKPOLY_BAD_OPTION, "desc.coefficients is set", {.operation = EXTEND, .coefficients.order = 1}},
      {ZKPOLY_BAD_OPTION, "desc.input_length is set", {.operation = ZKPOLY_OP_INTT, .length = 4, .input_length = 4}},
      {ZKPOLY_BAD_OPTION, "input.layout is 2", {.operation = NTT, .length = 4, .input.layout = 2}},
      {ZKPOLY_BAD_OPTION, "output.order is 2", {.operation = NTT, .length = 4, .output.order = 2}},
      {ZKPOLY_BAD_OPTION, "needs the input's", {.operation = ADD, .length = 4, .output.order = 1}},
      {ZKPOLY_BAD_SIZE, "length is 0", {.operation = NTT}},
      {ZKPOLY_BAD_SIZE, "length is 3", {.operation = NTT, .length = 3}},
      {ZKPOLY_BAD_SIZE, "at most 134217728", {.operation = NTT, .length = 1 << 28}},
      {ZKPOLY_BAD_SIZE, "input_length is 17", {.operation = NTT, .length = 16, .input_length = 17}},
      {ZKPOLY_BAD_SIZE, "blowup is 0", {.operation = EXTEND, .length = 4}},
      {ZKPOLY_BAD_SIZE, "the limit is 2^27", {.operation = EXTEND, .length = 1 << 27, .blowup = 2}},
      {ZKPOLY_BAD_SIZE, "is 2^65", {.operation = EXTEND, .length = 4, .blowup = UINT64_C(1) << 63}},
      {ZKPOLY_BAD_SIZE, "batch is 4294967297", {.operation = NTT, .length = 4, .batch = huge + 1}},
      {ZKPOLY_BAD_SIZE, "input.stride is 3", {.operation = NTT, .length = 4, .batch = 2, .input.stride = 3}},
      {ZKPOLY_BAD_SIZE, "its length is 6", {.operation = EVALUATE, .length = 6, .input.order = 1}},
      {ZKPOLY_BAD_SIZE, "2^44 bytes", {.operation = ADD, .length = huge, .batch = huge}},
      {ZKPOLY_BAD_SIZE, "2^44 bytes", {.operation = NTT, .length = 4, .batch = 5, .output.stride = UINT64_C(1) << 62}},
      {ZKPOLY_BAD_SIZE, "2^44 bytes", {.operation = EVALUATE, .length = 1, .batch = huge, .point_count = huge}},
      {ZKPOLY_BAD_SCALAR, "exactly 4", {.operation = NTT, .length = 4, .root = {root_of_order_8, 4}}},
      {ZKPOLY_BAD_SCALAR, "exactly 16", {.operation = EXTEND, .length = 8, .blowup = 2, .root = {root_of_order_8, 4}}},
      {ZKPOLY_BAD_SCALAR, "root.bytes is 8", {.operation = NTT, .length = 8, .root = {root_of_order_8, 8}}},
      {ZKPOLY_NULL_ARGUMENT, "root.data is null", {.operation = NTT, .length = 8, .root.bytes = 4}},
      {ZKPOLY_NULL_ARGUMENT, "pairs is null", {.operation = EVALUATE, .pair_count = 1}},
      {ZKPOLY_BAD_INDEX,
       "pairs[1].polynomial is 2",
       {.operation = EVALUATE, .batch = 2, .point_count = 4, .pairs = pairs, .pair_count = 2}},
      {ZKPOLY_BAD_INDEX,
       "pairs[1].point is 3",
       {.operation = EVALUATE, .batch = 3, .point_count = 3, .pairs = pairs, .pair_count = 2}},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    zkpoly_plan_desc desc = cases[i].desc;
    desc.size = sizeof desc;
    desc.field = quartic;
    zkpoly_plan *plan = (zkpoly_plan *)&desc;
    FAILS(API->plan_create(gpu, &desc, &plan, error), cases[i].status, cases[i].words);
    assert_null(plan);
  }
}

// `used` gets the bad calls, and `fresh` shows what its buffers held.
typedef struct victim {
  fixture used, fresh;
  uint64_t launches;
} victim;

static void victim_open(victim *v, zkpoly_plan_desc desc) {
  desc.field = quartic;
  fixture_open(&v->used, gpu, desc, "d");
  fixture_open(&v->fresh, gpu, desc, "d");
  v->launches = stand_in_count().launches;
}

static void victim_close(victim *v) {
  assert_int_equal(stand_in_count().launches, v->launches);
  assert_same_buffers(&v->used, &v->fresh);
  SUCCEEDS(API->execute(v->used.plan, &v->used.args, error));
  fixture_close(&v->used);
  fixture_close(&v->fresh);
}

#define REFUSES(change, status, words)                             \
  do {                                                             \
    zkpoly_execute_args args = v.used.args;                        \
    change;                                                        \
    FAILS(API->execute(v.used.plan, &args, error), status, words); \
  } while (0)

static void *moved(void *data, ptrdiff_t bytes) { return (uint8_t *)data + bytes; }

static void bad_buffers_are_refused(void **state) {
  (void)state;
  victim v;
  victim_open(
      &v, (zkpoly_plan_desc){
              .operation = ZKPOLY_OP_EXTEND, .flags = ZKPOLY_PLAN_FROM_VALUES, .length = 8, .batch = 2, .blowup = 2});
  uint32_t on_host[256];
  REFUSES(args.input.data = NULL, ZKPOLY_NULL_ARGUMENT, "input.data is null");
  REFUSES(args.output.bytes--, ZKPOLY_BAD_BUFFER, "output.bytes is 127, but 128");
  REFUSES(args.output.bytes = UINT64_MAX, ZKPOLY_BAD_BUFFER, "end of the address space");
  REFUSES(args.input.data = moved(args.input.data, 2), ZKPOLY_BAD_BUFFER, "aligned to 4");
  REFUSES(args.input.data = args.output.data, ZKPOLY_BAD_BUFFER, "overlaps input");
  REFUSES(args.input.data = moved(args.output.data, 64), ZKPOLY_BAD_BUFFER, "overlaps input");
  REFUSES(args.input.data = moved(args.input.data, 4), ZKPOLY_BAD_BUFFER, "allocation ends");
  REFUSES(args.input.data = on_host, ZKPOLY_BAD_BUFFER, "given as device memory");
  REFUSES(args.input.space = ZKPOLY_SPACE_HOST, ZKPOLY_BAD_BUFFER, "given as host memory");
  REFUSES(args.input.space = 3, ZKPOLY_BAD_OPTION, "input.space is 3");
  REFUSES(args.output.reserved = 1, ZKPOLY_BAD_OPTION, "output.reserved is 1");
  REFUSES(args.second = args.input, ZKPOLY_BAD_OPTION, "args.second is set");
  REFUSES(args.coefficients = args.input, ZKPOLY_BAD_OPTION, "args.coefficients is set");
  REFUSES(args.workspace = args.input, ZKPOLY_BAD_BUFFER, "workspace.bytes is 64");
  REFUSES((args.workspace = args.input, args.workspace.bytes = 4096), ZKPOLY_BAD_BUFFER, "apart from all data");
  REFUSES((args.workspace = (zkpoly_buffer){moved(args.output.data, 8), 4096, 2, 0}), ZKPOLY_BAD_BUFFER,
          "aligned to 16");
  REFUSES((args.workspace = (zkpoly_buffer){args.output.data, 4096, 0, 0}), ZKPOLY_BAD_BUFFER, "must be DEVICE");
  REFUSES(args.flags = 1, ZKPOLY_BAD_OPTION, "args.flags is 0x1");
  REFUSES(args.size = 0, ZKPOLY_BAD_OPTION, "args.size is 0");
  gpu->memory_budget = 1;
  REFUSES((void)args, ZKPOLY_OUT_OF_MEMORY, "memory_budget is 1");
  gpu->memory_budget = 0;
  victim_close(&v);

  victim_open(&v, (zkpoly_plan_desc){.operation = ZKPOLY_OP_EXTEND,
                                     .flags = ZKPOLY_PLAN_KEEP_COEFFICIENTS,
                                     .length = 8,
                                     .batch = 2,
                                     .blowup = 1,
                                     .input.layout = ZKPOLY_LAYOUT_INTERLEAVED});
  REFUSES(args.coefficients = args.output, ZKPOLY_BAD_BUFFER, "two outputs must be apart");
  REFUSES(args.output = args.input, ZKPOLY_BAD_BUFFER, "same address, layout");
  victim_close(&v);
}

static void bad_scalars_are_refused(void **state) {
  (void)state;
  victim v;
  victim_open(&v, (zkpoly_plan_desc){.operation = ZKPOLY_OP_QUOTIENT, .length = 8, .batch = 4});
  const field *f = &quartic->field;
  const uint32_t modulus = (uint32_t)f->modulus.limb[0];
  uint32_t inside[4] = {0};
  element_store(f, inside, element_multiply(f, element_load(f, v.used.args.shift.data), field_root(f, 2)));
  REFUSES(args.shift.data = &modulus, ZKPOLY_BAD_SCALAR, "shift is 0");
  REFUSES(args.shift.bytes = 16, ZKPOLY_BAD_SCALAR, "shift.bytes is 16");
  REFUSES(args.factor.bytes = 8, ZKPOLY_BAD_SCALAR, "factor.bytes is 8");
  REFUSES(args.point.data = inside, ZKPOLY_BAD_SCALAR, "inside the domain");
  REFUSES(args.challenge = (zkpoly_scalar){0}, ZKPOLY_NULL_ARGUMENT, "challenge");
  REFUSES(args.output = args.input, ZKPOLY_BAD_BUFFER, "never works in place");
  victim_close(&v);

  victim_open(&v, (zkpoly_plan_desc){.operation = ZKPOLY_OP_ADD, .length = 3, .batch = 1});
  REFUSES((args.factor = (zkpoly_scalar){inside, 4}), ZKPOLY_BAD_OPTION, "args.factor is set");
  REFUSES((args.shift = (zkpoly_scalar){inside, 4}), ZKPOLY_BAD_OPTION, "args.shift is set");
  zkpoly_context *other = open_context(ZKPOLY_BACKEND_CPU, 0);
  zkpoly_stream *foreign = NULL;
  SUCCEEDS(API->stream_create(other, &foreign, error));
  REFUSES(args.stream = foreign, ZKPOLY_WRONG_CONTEXT, "another context");
  API->stream_destroy(foreign);
  API->context_destroy(other);
  victim_close(&v);
}

static void empty_work_needs_no_buffers(void **state) {
  (void)state;
  uint64_t launches = stand_in_count().launches;
  for (uint32_t operation = ZKPOLY_OP_NTT; operation <= ZKPOLY_OP_REORDER; operation++) {
    fixture x;
    fixture_open(&x, gpu,
                 (zkpoly_plan_desc){
                     .operation = operation, .field = quartic, .length = 4, .blowup = operation == ZKPOLY_OP_EXTEND},
                 "d");
    SUCCEEDS(API->execute(x.plan, &x.args, error));
    // A quotient of no polynomials is a sum of no terms.
    const uint32_t zeros[4 * 4] = {0};
    assert_int_equal(x.args.output.bytes, operation == ZKPOLY_OP_QUOTIENT ? sizeof zeros : 0);
    if (operation == ZKPOLY_OP_QUOTIENT) assert_memory_equal(x.args.output.data, zeros, sizeof zeros);
    fixture_close(&x);
  }
  assert_int_equal(stand_in_count().launches, launches);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bad_plans_are_refused),
      cmocka_unit_test(bad_buffers_are_refused),
      cmocka_unit_test(bad_scalars_are_refused),
      cmocka_unit_test(empty_work_needs_no_buffers),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
