// Every rank runs this, and compares its part of a distributed transform with the whole one done alone and verified.
#include <cmocka.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zkpoly_loader.h>
#include <zkpoly_mpi.h>

enum { LONGEST = 1 << 11, WORDS = LONGEST * 4 };

static const zkpoly_api *api;
static zkpoly_context *context;
static int rank, ranks;
static uint64_t whole[WORDS], expected[WORDS], input[WORDS], output[WORDS], scratch[WORDS];

static zkpoly_buffer buffer_of(void *data) { return (zkpoly_buffer){.data = data, .bytes = sizeof whole}; }

static zkpoly_field *open_field(const char *name, uint32_t form) {
  zkpoly_field *field = NULL;
  zkpoly_field_desc desc = {.size = sizeof desc, .form = form, .name = name};
  assert_int_equal(api->field_create(&desc, &field, NULL), ZKPOLY_OK);
  return field;
}

static zkpoly_mpi_job usual_job(const zkpoly_field *field) {
  return (zkpoly_mpi_job){.context = context,
                          .field = field,
                          .operation = ZKPOLY_OP_NTT,
                          .length = LONGEST,
                          .input = buffer_of(input),
                          .output = buffer_of(output),
                          .scratch = buffer_of(scratch)};
}

static void run_alone(const zkpoly_mpi_job *job) {
  zkpoly_plan_desc desc = {.size = sizeof desc,
                           .operation = job->operation,
                           .field = job->field,
                           .length = job->length,
                           .batch = 1,
                           .root = job->root};
  (job->operation == ZKPOLY_OP_NTT ? &desc.output : &desc.input)->order = job->values_order;
  zkpoly_execute_args args = {
      .size = sizeof args, .input = buffer_of(whole), .output = buffer_of(expected), .shift = job->shift};
  zkpoly_plan *plan = NULL;
  assert_int_equal(api->plan_create(context, &desc, &plan, NULL), ZKPOLY_OK);
  assert_int_equal(api->execute(plan, &args, NULL), ZKPOLY_OK);
  api->plan_destroy(plan);
}

static void compare(const zkpoly_mpi_job *job, size_t element_bytes) {
  run_alone(job);
  size_t bytes = job->length / (size_t)ranks * element_bytes, offset = bytes * (size_t)rank;
  memcpy(input, (char *)whole + offset, bytes);
  zkpoly_error error = {""};
  zkpoly_status status = zkpoly_mpi_transform(api, MPI_COMM_WORLD, job, &error);
  assert_string_equal(error.message, "");
  assert_int_equal(status, ZKPOLY_OK);
  assert_memory_equal(job->output.data, (char *)expected + offset, bytes);
  if (job->output.data != input) assert_memory_equal(input, (char *)whole + offset, bytes);
}

// The inverse of the default root, which has the same order.
static zkpoly_scalar other_root(const zkpoly_mpi_job *job, const zkpoly_field_info *info, uint64_t *root) {
  zkpoly_plan_desc desc = {
      .size = sizeof desc, .operation = ZKPOLY_OP_INVERT, .field = job->field, .length = 1, .batch = 1};
  zkpoly_buffer buffer = {.data = root, .bytes = info->element_bytes};
  zkpoly_execute_args args = {.size = sizeof args, .input = buffer, .output = buffer};
  zkpoly_plan *plan = NULL;
  assert_int_equal(api->field_root(job->field, job->length, root, buffer.bytes, NULL), ZKPOLY_OK);
  assert_int_equal(api->plan_create(context, &desc, &plan, NULL), ZKPOLY_OK);
  assert_int_equal(api->execute(plan, &args, NULL), ZKPOLY_OK);
  api->plan_destroy(plan);
  return (zkpoly_scalar){root, buffer.bytes};
}

static void compare_in_field(const char *name, uint32_t form, uint64_t length) {
  zkpoly_field *field = open_field(name, form);
  zkpoly_field_info info = {.size = sizeof info};
  assert_int_equal(api->field_info(field, &info, NULL), ZKPOLY_OK);
  for (unsigned choice = 0; choice < 8; choice++) {
    zkpoly_mpi_job job = usual_job(field);
    uint64_t root[4];
    job.length = length;
    job.operation = choice & 1 ? ZKPOLY_OP_INTT : ZKPOLY_OP_NTT;
    job.values_order = choice >> 1 & 1;
    if (choice & 4) {
      job.root = other_root(&job, &info, root);
      job.shift = (zkpoly_scalar){info.generator, info.element_bytes};
      job.output = job.input;
    }
    compare(&job, info.element_bytes);
  }
  api->field_destroy(field);
}

static void equals_the_transform_of_one_process(void **state) {
  (void)state;
  for (uint64_t i = 0; i < WORDS; i++) whole[i] = (i * i * i + 1) * UINT64_C(0x9e3779b97f4a7c15);
  compare_in_field("babybear", ZKPOLY_FORM_MONTGOMERY, LONGEST);
  compare_in_field("goldilocks", ZKPOLY_FORM_PLAIN, (uint64_t)ranks * (uint64_t)ranks);
  compare_in_field("bn254", ZKPOLY_FORM_MONTGOMERY, LONGEST / 2);
}

static void assert_refused(const zkpoly_mpi_job *job, zkpoly_status status, const char *words) {
  zkpoly_error error = {""};
  memset(output, 0, sizeof output);
  assert_int_equal(zkpoly_mpi_transform(api, MPI_COMM_WORLD, job, &error), status);
  if (!strstr(error.message, words)) assert_string_equal(error.message, words);
  for (size_t i = 0; i < WORDS; i++) assert_int_equal(output[i], 0);
}

// Only the last rank makes the mistake, and all must hear of it.
#define REFUSES(mistake, status, words)    \
  do {                                     \
    zkpoly_mpi_job job = usual_job(field); \
    if (rank == ranks - 1) (mistake);      \
    assert_refused(&job, status, words);   \
  } while (0)

static void a_mistake_on_one_rank_stops_them_all(void **state) {
  (void)state;
  zkpoly_field *field = open_field("babybear", ZKPOLY_FORM_PLAIN);
  const uint32_t five = 5;
  REFUSES(job.length = 48, ZKPOLY_BAD_SIZE, "length is 48; on");
  REFUSES(job.length = (uint64_t)(ranks * ranks / 2), ZKPOLY_BAD_SIZE, "must be a power of two from");
  REFUSES(job.length = UINT64_C(1) << 28, ZKPOLY_BAD_SIZE, "27");
  REFUSES(job.scratch.bytes = 8, ZKPOLY_BAD_BUFFER, "scratch is 8 bytes");
  REFUSES(job.scratch = job.input, ZKPOLY_BAD_BUFFER, "overlap");
  REFUSES(job.input.space = ZKPOLY_SPACE_DEVICE, ZKPOLY_BAD_BUFFER, "input.space is 2");
  REFUSES(job.operation = ZKPOLY_OP_ADD, ZKPOLY_BAD_OPTION, "operation is 6");
  REFUSES(job.context = NULL, ZKPOLY_NULL_ARGUMENT, "context");
  REFUSES((job.shift = (zkpoly_scalar){&five, 3}), ZKPOLY_BAD_SCALAR, "shift is 3 bytes");
  if (ranks > 1) REFUSES(job.length /= 2, ZKPOLY_BAD_OPTION, "differs from rank 0's");
  zkpoly_mpi_job wrong_root = usual_job(field);
  wrong_root.root = (zkpoly_scalar){&five, sizeof five};
  assert_refused(&wrong_root, ZKPOLY_BAD_SCALAR, "root is");
  api->field_destroy(field);
}

static unsigned executes_left;

static zkpoly_status execute_until_lost(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_error *error) {
  if (rank != ranks - 1 || args->input.bytes != sizeof whole || executes_left--) return api->execute(plan, args, error);
  *error = (zkpoly_error){"lost"};
  return ZKPOLY_DEVICE_LOST;
}

static void a_failure_on_the_way_reaches_every_rank_and_keeps_the_input(void **state) {
  (void)state;
  zkpoly_field *field = open_field("babybear", ZKPOLY_FORM_PLAIN);
  zkpoly_api failing = *api;
  failing.execute = execute_until_lost;
  memcpy(input, whole, sizeof whole);
  for (unsigned choice = 0; choice < (ranks > 1 ? 6 : 2); choice++) {
    zkpoly_mpi_job job = usual_job(field);
    job.operation = choice & 1 ? ZKPOLY_OP_INTT : ZKPOLY_OP_NTT;
    executes_left = choice / 2;
    zkpoly_error error = {""};
    assert_int_equal(zkpoly_mpi_transform(&failing, MPI_COMM_WORLD, &job, &error), ZKPOLY_DEVICE_LOST);
    assert_non_null(strstr(error.message, ", lost"));
    assert_memory_equal(input, whole, sizeof whole);
  }
  api->field_destroy(field);
}

static void the_ranks_must_be_a_power_of_two(void **state) {
  (void)state;
  zkpoly_field *field = open_field("babybear", ZKPOLY_FORM_PLAIN);
  zkpoly_mpi_job job = usual_job(field);
  assert_refused(&job, ZKPOLY_BAD_SIZE, "ranks; it must have a power of two");
  api->field_destroy(field);
}

int main(void) {
  zkpoly_context_desc desc = {
      .size = sizeof desc, .flags = ZKPOLY_CONTEXT_VERIFY | ZKPOLY_CONTEXT_ENVIRONMENT, .threads = 1};
  api = zkpoly_load(NULL);
  if (!api || api->context_create(&desc, &context, NULL) != ZKPOLY_OK) return EXIT_FAILURE;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const struct CMUnitTest usable[] = {cmocka_unit_test(equals_the_transform_of_one_process),
                                      cmocka_unit_test(a_mistake_on_one_rank_stops_them_all),
                                      cmocka_unit_test(a_failure_on_the_way_reaches_every_rank_and_keeps_the_input)};
  const struct CMUnitTest unusable[] = {cmocka_unit_test(the_ranks_must_be_a_power_of_two)};
  int failures =
      ranks & (ranks - 1) ? cmocka_run_group_tests(unusable, NULL, NULL) : cmocka_run_group_tests(usable, NULL, NULL);
  api->context_destroy(context);
  MPI_Finalize();
  return failures;
}
