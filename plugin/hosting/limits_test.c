// With little memory left, a size past a limit is refused as such, so before anything of that size is allocated. A size
// at the limit is planned or is out of memory.
#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugin/hosting/job.h"

#define POWER(bits) (UINT64_C(1) << (bits))

static const zkpoly_pair one_pair[1];

static const struct {
  const char *field;
  const char *words; // of the refusal; null within the limits
  zkpoly_plan_desc desc;
} cases[] = {
    {"goldilocks", "length", {.operation = ZKPOLY_OP_NTT, .length = POWER(33), .batch = 1}},
    {"babybear", "length", {.operation = ZKPOLY_OP_INTT, .length = POWER(28), .batch = 1}},
    {"mersenne31",
     "length",
     {.operation = ZKPOLY_OP_NTT, .flags = ZKPOLY_PLAN_CIRCLE, .length = POWER(31), .batch = 1}},
    {"bn254", "blowup", {.operation = ZKPOLY_OP_EXTEND, .length = POWER(27), .batch = 1, .blowup = 4}},
    {"bn254", "blowup", {.operation = ZKPOLY_OP_EXTEND, .length = 2, .batch = 1, .blowup = POWER(63)}},
    {"babybear", "batch", {.operation = ZKPOLY_OP_NTT, .length = 4, .batch = POWER(62)}},
    {"bw6_761", "input", {.operation = ZKPOLY_OP_ADD, .length = POWER(31), .batch = POWER(31)}},
    {"babybear", "input", {.operation = ZKPOLY_OP_NTT, .length = 4, .batch = 5, .input.stride = POWER(62)}},
    {"babybear", "length", {.operation = ZKPOLY_OP_INVERT, .length = UINT64_MAX, .batch = 1}},
    {"babybear", "point_count", {.operation = ZKPOLY_OP_EVALUATE, .length = 4, .batch = 1, .point_count = POWER(33)}},
    {"babybear",
     "pair_count",
     {.operation = ZKPOLY_OP_EVALUATE,
      .length = 4,
      .batch = 1,
      .point_count = 1,
      .pairs = one_pair,
      .pair_count = POWER(61)}},
    {"goldilocks", NULL, {.operation = ZKPOLY_OP_NTT, .length = POWER(32), .batch = 1}},
    {"goldilocks", NULL, {.operation = ZKPOLY_OP_QUOTIENT, .length = POWER(32), .batch = 100}},
    {"goldilocks", NULL, {.operation = ZKPOLY_OP_EVALUATE, .length = POWER(30), .batch = 1, .point_count = POWER(30)}},
    {"mersenne31", NULL, {.operation = ZKPOLY_OP_NTT, .flags = ZKPOLY_PLAN_CIRCLE, .length = POWER(30), .batch = 1}},
};

// The stand-in reserves its stacks at its first launch, so the cap comes after one.
static void cap_memory(const zkpoly_api *api, zkpoly_context *context) {
  hosted_job job = {.api = api, .context = context};
  assert_int_equal(job_run(&job, &(job_shape){"babybear", ZKPOLY_OP_NTT, 2, .batch = 1}, &(uint64_t){0}), ZKPOLY_OK);
  char pages[32] = "";
  FILE *sizes = fopen("/proc/self/statm", "r");
  assert_true(sizes && fgets(pages, sizeof pages, sizes) && fclose(sizes) == 0);
  const struct rlimit cap = {strtoull(pages, NULL, 10) * (uint64_t)getpagesize() + POWER(27), RLIM_INFINITY};
  assert_int_equal(setrlimit(RLIMIT_AS, &cap), 0);
}

static int lift_cap(void **state) {
  (void)state;
  return setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}

static void try_each_size(void **state) {
  const zkpoly_api *api = zkpoly_get_api(ZKPOLY_API_VERSION);
  zkpoly_context_desc settings = {.size = sizeof settings, .backend = *(const uint32_t *)*state, .threads = 1};
  zkpoly_context *context = NULL;
  assert_int_equal(api->context_create(&settings, &context, NULL), ZKPOLY_OK);
  cap_memory(api, context);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    zkpoly_field *field = NULL;
    zkpoly_field_desc named = {.size = sizeof named, .name = cases[i].field};
    assert_int_equal(api->field_create(&named, &field, NULL), ZKPOLY_OK);
    zkpoly_plan_desc desc = cases[i].desc;
    desc.size = sizeof desc;
    desc.field = field;
    zkpoly_plan *plan = NULL;
    zkpoly_error error = {""};
    const zkpoly_status status = api->plan_create(context, &desc, &plan, &error);
    const bool is_right = cases[i].words ? status == ZKPOLY_BAD_SIZE && strstr(error.message, cases[i].words)
                                         : status == ZKPOLY_OK || status == ZKPOLY_OUT_OF_MEMORY;
    if (!is_right) fail_msg("case %zu gave %s: %s", i, api->status_name(status), error.message);
    api->plan_destroy(plan);
    api->field_destroy(field);
  }
  api->context_destroy(context);
}

int main(void) {
  uint32_t cpu = ZKPOLY_BACKEND_CPU, cuda = ZKPOLY_BACKEND_CUDA;
  const struct CMUnitTest tests[] = {{"on_the_cpu", try_each_size, NULL, lift_cap, &cpu},
                                     {"on_a_gpu", try_each_size, NULL, lift_cap, &cuda}};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
