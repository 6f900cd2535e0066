// The tensor kernel's rare carries, each of its routes, and each way that it pays for a coset.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// cmocka needs the headers above first.
#include <cmocka.h>

#include "gpu/tensor_steps.h"
#include "gpu/testing/transform_trial.h"
#include "gpu/transform_kind.h"
#include "support/bits.h"

// Of contiguous columns, in the order of the index.
static route_request request_for(const field *f, bool inverse, unsigned log_rows, uint64_t columns) {
  const placement place = {
      only_bit(log_rows), f->element_bytes, only_bit(log_rows) * f->element_bytes, log_rows, false, 0};
  return (route_request){.field = f,
                         .log_rows = log_rows,
                         .inverse = inverse,
                         .root = field_root(f, log_rows),
                         .stages = log_rows,
                         .columns = columns,
                         .input = place,
                         .middle = place,
                         .output = place};
}

// Runs a contiguous transform to reversed order, and returns the route that it took.
static tensor_route run_on_tensor_cores(const field *f, job_kind kind, unsigned log_rows, uint64_t columns,
                                        input_kind input, uint64_t l2_kb) {
  const uint64_t rows = UINT64_C(1) << log_rows;
  trial t = {.work = {.kind = kind, .field = f, .rows = rows, .input_rows = rows, .columns = columns}, .input = input};
  t.work.root = field_root(f, log_rows);
  t.work.a = t.work.out = (job_view){.row_stride = 1, .column_stride = rows, .degree = 1};
  t.work.out.reversed = true;
  t.ratio.part[0] = element_from_integer(f, 1);
  uint64_t seed = f->modulus.limb[0] + log_rows;
  const opened device = open_device(227, 1, l2_kb);
  run_trial(device.gpu, &seed, &t);
  route_request request = request_for(f, kind == JOB_INVERSE, log_rows, columns);
  const tensor_route taken = choose_tensor_route(gpu_of(device.gpu), &request);
  close_device(device);
  assert_int_not_equal(taken.pass_count, 0);
  return taken;
}

// Zeros come out of a round as p, so a prime's words of zeros make carries ripple from lane to lane. The other primes
// are the least and the greatest that the kernel takes, and one whose signed digits are all at their limit.
static void tensor_carries(void **state) {
  (void)state;
  static const uint64_t primes[][4] = {
      {0xc80001, 0x0, 0x0, 0x8000000000000},
      {0xffffffffffd70001, 0xffffffffffffffff, 0xffffffffffffffff, 0x7fffffffffffffff},
      {0x80000000000c0001, 0x8000800080008000, 0x8000800080008000, 0x4000800080008000}};
  const zkpoly_field_desc descs[] = {{.name = "stark252"},
                                     {.name = "pallas"},
                                     {.name = "bls12_377"},
                                     {.name = "bn254"},
                                     {.modulus = {primes[0], sizeof *primes}},
                                     {.modulus = {primes[1], sizeof *primes}},
                                     {.modulus = {primes[2], sizeof *primes}}};
  for (size_t i = 0; i < sizeof descs / sizeof *descs; i++) {
    const field f = field_of(descs[i]);
    for (input_kind input = 0; input < INPUT_KINDS; input++) {
      run_on_tensor_cores(&f, i % 2 ? JOB_FORWARD : JOB_INVERSE, 9, 1, input, 51200);
    }
  }
}

// With little room for tables, a transform that is quick to test needs every way of paying for its twiddles.
static void tensor_routes(void **state) {
  (void)state;
  const field f = field_of((zkpoly_field_desc){.name = "bls12_381"});
  const tensor_route taken = run_on_tensor_cores(&f, JOB_INVERSE, 17, 1, INPUT_RANDOM, 4096);
  const tensor_pass *last = &taken.passes[taken.pass_count - 1];
  assert_true(last[-1].is_prepaid);
  assert_true(last->paid_bits && last->paid_bits + last->pass.stages < 17);
  assert_int_equal(run_on_tensor_cores(&f, JOB_FORWARD, 14, 1, INPUT_RANDOM, 4096).passes[0].pass.stages, 8);
  for (unsigned digit = 4; digit <= 7; digit++) {
    assert_int_equal(run_on_tensor_cores(&f, JOB_FORWARD, digit, 31, INPUT_RANDOM, 51200).pass_count, 1);
  }
}

// Returns a copy of the result for a shift of 5.
static char *run_schedule(backend *gpu, const schedule_kind *kind, const route_request *request, uint64_t columns) {
  const uint64_t bytes = columns * request->output.column_pitch;
  const element shift = {{5}};
  schedule *planned = NULL;
  void *memory = NULL;
  assert_int_equal(kind->create(gpu_of(gpu), request, &planned, NULL), ZKPOLY_OK);
  assert_non_null(planned);
  assert_int_equal(gpu->call->allocate(gpu, ZKPOLY_SPACE_DEVICE, 2 * bytes + planned->workspace_bytes, &memory, NULL),
                   ZKPOLY_OK);
  char *input = memory, *output = input + bytes, *result = malloc(bytes);
  assert_non_null(result);
  for (uint64_t i = 0; i < bytes; i++) input[i] = (char)(i * i * 0x9e3779b97f4a7c15U >> 56);
  const transform_batch batch = {input, output, output, output + bytes, columns, &shift};
  assert_int_equal(kind->run(gpu_of(gpu), planned, &batch, NULL, NULL), ZKPOLY_OK);
  memcpy(result, output, bytes);
  kind->destroy(gpu_of(gpu), planned);
  gpu->call->release(gpu, ZKPOLY_SPACE_DEVICE, memory);
  return result;
}

// A coset's workspace is a share of the data, so these plan for many columns and run few. Each case counts the tables
// that it makes at a call, by their kind.
static void tensor_cosets(void **state) {
  (void)state;
  static const struct {
    bool inverse, reversed;
    unsigned log_rows, stages, planned_columns, tables[3];
  } cases[] = {
      {false, false, 9, 9, 65536, {[TENSOR_TWIDDLES] = 5}},
      {false, false, 13, 12, 2047, {[TENSOR_TWIDDLES] = 6}},
      {false, false, 12, 12, 256, {[TENSOR_POWERS] = 1, [TENSOR_TWIDDLES] = 3}},
      {false, true, 12, 12, 256, {[TENSOR_POWERS] = 1, [TENSOR_TWIDDLES] = 3}},
      {false, false, 12, 12, 1, {[TENSOR_POWERS] = 2}},
      {true, false, 5, 5, 8192, {[TENSOR_SCALES] = 1}},
      {true, false, 10, 10, 32768, {[TENSOR_SCALES] = 1, [TENSOR_TWIDDLES] = 1}},
      {true, false, 15, 15, 1023, {[TENSOR_SCALES] = 1, [TENSOR_TWIDDLES] = 1}},
      {true, true, 12, 12, 256, {[TENSOR_SCALES] = 2}},
      {true, false, 12, 12, 1, {[TENSOR_POWERS] = 2}},
  };
  const field f = field_of((zkpoly_field_desc){.name = "bn254"});
  const opened device = open_device(227, 1, 51200);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    route_request request = request_for(&f, cases[i].inverse, cases[i].log_rows, cases[i].planned_columns);
    request.input.rows = only_bit(request.input.index_bits = request.stages = cases[i].stages);
    request.input.reversed = cases[i].reversed;
    const tensor_route chosen = choose_tensor_route(gpu_of(device.gpu), &request);
    const tensor_steps plain = plain_steps(&request, &chosen), shifted = shifted_steps(&request, &chosen, &plain);
    unsigned tables[3] = {0};
    for (unsigned k = 0; k < shifted.count; k++)
      tables[shifted.steps[k].table.kind] += shifted.steps[k].table.shift_mask != 0;
    assert_memory_equal(tables, cases[i].tables, sizeof tables);

    const uint64_t columns = smaller(request.columns, 2);
    char *actual = run_schedule(device.gpu, &tensor_schedules, &request, columns);
    request.columns = columns;
    char *expected = run_schedule(device.gpu, &general_schedules, &request, columns);
    assert_memory_equal(actual, expected, columns * request.output.column_pitch);
    free(actual);
    free(expected);
  }
  close_device(device);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tensor_carries), cmocka_unit_test(tensor_routes),
                                     cmocka_unit_test(tensor_cosets)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
