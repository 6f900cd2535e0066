// Forces each way of doing an operation, at small sizes. The contexts verify every result.
#include <string.h>

#include "plugin/testing/fixture.h"
#include "plugin/tree.h"
#include "support/bits.h"

static const uint32_t backends[] = {ZKPOLY_BACKEND_CPU, ZKPOLY_BACKEND_CUDA};

// Runs with exactly the workspace that the plan asks for, dirty and followed by a guard. Returns the number of jobs.
static size_t run_fixture(fixture *x) {
  enum { GUARD_BYTES = 256, DIRT = 0xa5 };
  zkpoly_plan_info info = {.size = sizeof info};
  SUCCEEDS(API->plan_info(x->plan, &info, error));
  uint64_t bytes = info.out_of_place_workspace_bytes;
  zkpoly_buffer workspace;
  SUCCEEDS(API->memory_allocate(x->context, ZKPOLY_SPACE_DEVICE, bytes + GUARD_BYTES, &workspace, error));
  memset(workspace.data, DIRT, workspace.bytes);
  x->args.workspace = workspace;
  x->args.workspace.bytes = bytes;
  SUCCEEDS(API->execute(x->plan, &x->args, error));
  for (uint64_t i = bytes; i < workspace.bytes; i++) assert_int_equal(((uint8_t *)workspace.data)[i], DIRT);
  API->memory_free(x->context, &workspace);
  return x->plan->program.count;
}

static size_t run_desc(zkpoly_context *context, zkpoly_plan_desc desc) {
  fixture x;
  fixture_open(&x, context, desc, "d");
  size_t jobs = run_fixture(&x);
  fixture_close(&x);
  return jobs;
}

static void trees_take_any_counts(void **state) {
  (void)state;
  zkpoly_field *fields[] = {open_field("babybear", 1), open_field("babybear", 4), open_field("goldilocks", 2),
                            open_field("bw6_761", 1),  open_prime_field(97),      open_prime_field(1000033)};
  const struct {
    uint64_t length, points, batch, flags;
    zkpoly_view input;
    uint64_t tree_bytes, group_bytes;
  } cases[] = {
      {2, 2, .batch = 1},
      {64, 64, .batch = 1},
      {100, 37, .batch = 3},
      {5, 70, .batch = 2, .input = {ZKPOLY_LAYOUT_INTERLEAVED, .stride = 3}},
      {33, 3, .batch = 9},
      {8, 40, .batch = 20},
      {64, 50, .batch = 2, .input = {.order = ZKPOLY_ORDER_REVERSED}},
      {32, 20, .batch = 2, .flags = ZKPOLY_PLAN_FROM_VALUES},
      {20, 45, .batch = 3, .tree_bytes = 4096, .group_bytes = 1},
  };
  for (size_t k = 0; k < COUNT(backends); k++) {
    zkpoly_context *context = open_context(backends[k], ZKPOLY_CONTEXT_VERIFY);
    for (size_t i = 0; i < COUNT(cases); i++) {
      // A dear product makes the tree the cheapest way.
      context->tune = (tuning){.term_cost = 1e15,
                               .tree_bytes = cases[i].tree_bytes ? cases[i].tree_bytes : 1 << 30,
                               .group_bytes = cases[i].group_bytes ? cases[i].group_bytes : 1 << 30};
      for (size_t j = 0; j < COUNT(fields); j++) {
        // The stand-in is slow, so it takes a third of the combinations.
        if (backends[k] == ZKPOLY_BACKEND_CUDA && (i + j) % 3) continue;
        // Dear jobs favour one deep tree, and jobs that pay to be started favour many pieces.
        context->tune.job_cost = (i + j) % 2 ? 1e9 : -1e9;
        zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_EVALUATE,
                                 .field = fields[j],
                                 .flags = cases[i].flags,
                                 .length = cases[i].length,
                                 .batch = cases[i].batch,
                                 .input = cases[i].input,
                                 .point_count = cases[i].points};
        assert_true(run_desc(context, desc) > 15);
      }
    }
    API->context_destroy(context);
  }
  for (size_t j = 0; j < COUNT(fields); j++) API->field_destroy(fields[j]);
}

static void the_planner_takes_a_tree_only_for_many_points(void **state) {
  (void)state;
  zkpoly_field *babybear = open_field("babybear", 1);
  zkpoly_field *no_roots = open_prime_field(2147483647);
  const struct {
    const zkpoly_field *field;
    uint64_t length, points;
    bool takes_tree;
  } cases[] = {{babybear, 1 << 20, 1 << 20, true},
               {babybear, 1 << 20, 7, false},
               {babybear, 1, 1 << 20, false},
               {babybear, 32, 32, false},
               {no_roots, 1 << 20, 1 << 20, false}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    plan_shape shape = {
        .field = &cases[i].field->field, .length = cases[i].length, .batch = 1, .point_count = cases[i].points};
    const tuning *tunings[] = {&cpu_tuning, &gpu_tuning};
    for (size_t k = 0; k < COUNT(tunings); k++) {
      double direct = direct_cost(tunings[k], shape.field, shape.length, shape.point_count, shape.point_count);
      assert_int_equal(tree_cost(tunings[k], &shape) < direct, cases[i].takes_tree);
    }
  }
  zkpoly_context *context = open_context(ZKPOLY_BACKEND_CPU, ZKPOLY_CONTEXT_VERIFY);
  zkpoly_plan_desc desc = {
      .operation = ZKPOLY_OP_EVALUATE, .field = babybear, .length = 8000, .batch = 1, .point_count = 8000};
  assert_true(run_desc(context, desc) > 100);
  API->context_destroy(context);
  API->field_destroy(babybear);
  API->field_destroy(no_roots);
}

static void values_are_opened_at_zero_and_inside_the_domain(void **state) {
  (void)state;
  zkpoly_field *quartic = open_field("koalabear", 4);
  const field *f = &quartic->field;
  const zkpoly_pair pairs[] = {{0, 2}, {0, 1}, {0, 0}, {0, 2}};
  for (unsigned variant = 0; variant < 32; variant++) {
    zkpoly_context *context = open_context(backends[variant & 1], ZKPOLY_CONTEXT_VERIFY);
    bool wide = variant & 2;
    zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_EVALUATE,
                             .field = quartic,
                             .flags = ZKPOLY_PLAN_FROM_VALUES,
                             .length = 16,
                             .batch = wide ? 100 : 1,
                             .input = {variant >> 2 & 1, variant >> 3 & 1, 0},
                             .point_count = 3};
    if (variant & 16) {
      desc.pairs = pairs;
      desc.pair_count = COUNT(pairs);
    }
    fixture x;
    fixture_open(&x, context, desc, "d");
    uint32_t *points = x.args.points.data;
    memset(points, 0, 2 * f->degree * sizeof *points);
    element shift = element_load(f, x.args.shift.data);
    element_store(f, points + f->degree, element_multiply(f, shift, element_power(f, field_root(f, 4), 3)));
    // A narrow batch is interpolated and then evaluated. A wide one takes weights, in jobs of their own for CPU pairs.
    bool separate_weights = desc.pairs && !context->tune.stores_weights;
    assert_int_equal(smaller(run_fixture(&x), 3), !wide ? 2 : separate_weights ? 3 : 1);
    fixture_close(&x);
    API->context_destroy(context);
  }
  API->field_destroy(quartic);
}

static void an_extension_goes_through_its_columns_in_groups(void **state) {
  (void)state;
  zkpoly_field *babybear = open_field("babybear", 1);
  for (unsigned variant = 0; variant < 8; variant++) {
    zkpoly_context *context = open_context(backends[variant & 1], ZKPOLY_CONTEXT_VERIFY);
    context->tune.group_bytes = 32 * 16 * sizeof(uint32_t);
    zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_EXTEND,
                             .field = babybear,
                             .flags = ZKPOLY_PLAN_FROM_VALUES,
                             .length = 16,
                             .batch = 150,
                             .blowup = 4,
                             .input = {variant >> 1 & 1, variant >> 2 & 1, 0},
                             .output = {ZKPOLY_LAYOUT_INTERLEAVED, ZKPOLY_ORDER_REVERSED, 151}};
    assert_true(run_desc(context, desc) >= 6);
    API->context_destroy(context);
  }
  API->field_destroy(babybear);
}

static zkpoly_plan *make_plan(zkpoly_context *context, zkpoly_plan_desc desc) {
  desc.size = sizeof desc;
  zkpoly_plan *plan = NULL;
  SUCCEEDS(API->plan_create(context, &desc, &plan, error));
  return plan;
}

static void only_equal_plans_are_shared(void **state) {
  (void)state;
  zkpoly_context *context = open_context(ZKPOLY_BACKEND_CUDA, ZKPOLY_CONTEXT_VERIFY);
  zkpoly_field *fields[] = {open_prime_field(17), open_prime_field(17), open_prime_field(97)};
  uint32_t root = 4;
  zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_NTT, .field = fields[0], .length = 4, .batch = 1, .root = {&root, 4}};
  fixture x;
  fixture_open(&x, context, desc, "d");
  desc.field = fields[1];
  zkpoly_plan *same = make_plan(context, desc);
  assert_ptr_equal(same, x.plan);
  API->plan_destroy(same);

  root = 13;
  zkpoly_plan *others[3 + CACHED_PLANS] = {make_plan(context, desc)};
  desc = (zkpoly_plan_desc){.operation = ZKPOLY_OP_INVERT, .length = 4, .batch = 1};
  for (size_t i = 1; i < COUNT(others); i++) {
    desc.field = fields[1 + i % 2];
    desc.batch = (i + 1) / 2;
    others[i] = make_plan(context, desc);
    assert_ptr_not_equal(others[i], others[i - 1]);
  }
  assert_ptr_not_equal(others[0], x.plan);
  for (size_t i = 0; i < COUNT(others); i++) API->plan_destroy(others[i]);

  // The first has left the cache by now, and is still its caller's.
  SUCCEEDS(API->context_trim(context, error));
  run_fixture(&x);
  fixture_close(&x);
  for (size_t i = 0; i < COUNT(fields); i++) API->field_destroy(fields[i]);
  API->context_destroy(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(trees_take_any_counts),
      cmocka_unit_test(the_planner_takes_a_tree_only_for_many_points),
      cmocka_unit_test(values_are_opened_at_zero_and_inside_the_domain),
      cmocka_unit_test(an_extension_goes_through_its_columns_in_groups),
      cmocka_unit_test(only_equal_plans_are_shared),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
