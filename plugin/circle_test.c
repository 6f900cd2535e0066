// What is special to plans on the circle: their refusals, groups of points, and tiles. The contexts verify every
// result.
#include "plugin/testing/fixture.h"

enum { NTT = ZKPOLY_OP_NTT, INTT = ZKPOLY_OP_INTT, EXTEND = ZKPOLY_OP_EXTEND, EVALUATE = ZKPOLY_OP_EVALUATE };
enum { CIRCLE = ZKPOLY_PLAN_CIRCLE, VALUES = ZKPOLY_PLAN_CIRCLE | ZKPOLY_PLAN_FROM_VALUES };

static void bad_circles_are_refused(void **state) {
  (void)state;
  zkpoly_context *context = open_context(ZKPOLY_BACKEND_CPU, 0);
  zkpoly_field *mersenne = open_prime_field(CIRCLE_MODULUS), *other = open_prime_field(127);
  const zkpoly_scalar order_4 = {(uint32_t[]){0, 1}, 8}, outside = {(uint32_t[]){2, 3}, 8};
  const struct {
    zkpoly_status status;
    const char *words;
    zkpoly_plan_desc desc;
  } cases[] = {
      {ZKPOLY_BAD_FIELD, "modulus is 127", {.operation = NTT, .flags = CIRCLE, .field = other, .length = 4}},
      {ZKPOLY_BAD_SIZE, "need the flag CIRCLE", {.operation = NTT, .length = 4}},
      {ZKPOLY_BAD_OPTION, "flags is 0x8", {.operation = ZKPOLY_OP_QUOTIENT, .flags = CIRCLE, .length = 4}},
      {ZKPOLY_BAD_SIZE, "length is 6", {.operation = NTT, .flags = CIRCLE, .length = 6}},
      {ZKPOLY_BAD_SIZE, "circle is 2^30", {.operation = INTT, .flags = CIRCLE, .length = 1U << 31}},
      {ZKPOLY_BAD_SIZE, "limit is 2^30", {.operation = EXTEND, .flags = CIRCLE, .length = 1 << 29, .blowup = 4}},
      {ZKPOLY_BAD_SIZE, "2^36", {.operation = EVALUATE, .flags = CIRCLE, .length = 1 << 20, .point_count = 1 << 17}},
      {ZKPOLY_BAD_SCALAR, "root is (2, 3)", {.operation = NTT, .flags = CIRCLE, .length = 2, .root = outside}},
      {ZKPOLY_BAD_SCALAR, "at least 2^3", {.operation = NTT, .flags = CIRCLE, .length = 4, .root = order_4}},
      {ZKPOLY_BAD_SCALAR,
       "root.bytes is 4",
       {.operation = NTT, .flags = CIRCLE, .length = 2, .root = {order_4.data, 4}}},
      {ZKPOLY_NULL_ARGUMENT, "root.data", {.operation = NTT, .flags = CIRCLE, .length = 2, .root.bytes = 8}},
      {ZKPOLY_BAD_SCALAR,
       "input_start is (0, 1)",
       {.operation = INTT, .flags = CIRCLE, .length = 4, .input_start = order_4}},
      {ZKPOLY_BAD_OPTION,
       "input_start is set",
       {.operation = NTT, .flags = CIRCLE, .length = 2, .input_start = order_4}},
      {ZKPOLY_BAD_OPTION, "output_start is set", {.operation = NTT, .length = 2, .output_start = order_4}},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    zkpoly_plan_desc desc = cases[i].desc;
    desc.size = sizeof desc;
    if (!desc.field) desc.field = mersenne;
    zkpoly_plan *plan = NULL;
    FAILS(API->plan_create(context, &desc, &plan, error), cases[i].status, cases[i].words);
  }

  fixture x;
  fixture_open(&x, context,
               (zkpoly_plan_desc){.operation = NTT, .flags = CIRCLE, .field = mersenne, .length = 8, .batch = 1}, "h");
  x.args.shift = (zkpoly_scalar){outside.data, 4};
  FAILS(API->execute(x.plan, &x.args, error), ZKPOLY_BAD_OPTION, "args.shift is set");
  fixture_close(&x);
  API->field_destroy(other);
  API->field_destroy(mersenne);
  API->context_destroy(context);
}

static void points_go_in_groups(void **state) {
  (void)state;
  zkpoly_field *qm31 = open_field("mersenne31", 4);
  for (unsigned variant = 0; variant < 4; variant++) {
    zkpoly_context *context =
        open_context(variant & 1 ? ZKPOLY_BACKEND_CUDA : ZKPOLY_BACKEND_CPU, ZKPOLY_CONTEXT_VERIFY);
    zkpoly_plan_desc desc = {.operation = EVALUATE,
                             .flags = variant & 2 ? VALUES : CIRCLE,
                             .field = qm31,
                             .length = 64,
                             .batch = 150,
                             .point_count = 5};
    uint64_t workspaces[2];
    for (unsigned grouped = 0; grouped < 2; grouped++) {
      if (grouped) context->tune.group_bytes = 2 * desc.length * 4 * sizeof(uint32_t);
      fixture x;
      fixture_open(&x, context, desc, "d");
      SUCCEEDS(API->execute(x.plan, &x.args, error));
      workspaces[grouped] = x.plan->program.out_of_place_bytes;
      fixture_close(&x);
    }
    assert_true(workspaces[1] < workspaces[0]);
    API->context_destroy(context);
  }
  API->field_destroy(qm31);
}

static void host_data_goes_in_tiles_of_whole_polynomials(void **state) {
  (void)state;
  zkpoly_field *qm31 = open_field("mersenne31", 4);
  zkpoly_context *context = open_context(ZKPOLY_BACKEND_CUDA, ZKPOLY_CONTEXT_VERIFY);
  for (unsigned variant = 0; variant < 8; variant++) {
    uint32_t operation = NTT + variant / 2;
    zkpoly_plan_desc desc = {.operation = operation,
                             .flags = operation >= EXTEND ? VALUES : CIRCLE,
                             .field = qm31,
                             .length = 256,
                             .batch = 75,
                             .input.layout = variant % 2,
                             .blowup = operation == EXTEND ? 2 : 0,
                             .point_count = operation == EVALUATE};
    fixture x;
    fixture_open(&x, context, desc, "hp");
    context->memory_budget = 1000;
    FAILS(API->execute(x.plan, &x.args, error), ZKPOLY_OUT_OF_MEMORY, "memory_budget is 1000");
    context->memory_budget = x.args.input.bytes / 2;
    SUCCEEDS(API->execute(x.plan, &x.args, error));
    assert_uint_in_range(staging_peak_bytes(context->staging), 1, context->memory_budget);
    fixture_close(&x);
  }
  API->context_destroy(context);
  API->field_destroy(qm31);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bad_circles_are_refused),
      cmocka_unit_test(points_go_in_groups),
      cmocka_unit_test(host_data_goes_in_tiles_of_whole_polynomials),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
