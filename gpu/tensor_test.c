// The tensor kernel's rare carries, and each of its routes.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

// cmocka needs the headers above first.
#include <cmocka.h>

#include "gpu/tensor_route.h"
#include "gpu/testing/transform_trial.h"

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

  const placement place = {rows, f->element_bytes, rows * f->element_bytes, log_rows, false, 0};
  const route_request request = {.field = f,
                                 .log_rows = log_rows,
                                 .stages = log_rows,
                                 .columns = columns,
                                 .input = place,
                                 .middle = place,
                                 .output = place};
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
  const tensor_route taken = run_on_tensor_cores(&f, JOB_INVERSE, 16, 1, INPUT_RANDOM, 4096);
  const tensor_pass *last = &taken.passes[taken.pass_count - 1];
  assert_true(last[-1].is_prepaid);
  assert_true(last->paid_bits && last->paid_bits + last->pass.stages < 16);
  for (unsigned digit = 4; digit <= 7; digit++) {
    assert_int_equal(run_on_tensor_cores(&f, JOB_FORWARD, digit, 31, INPUT_RANDOM, 51200).pass_count, 1);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tensor_carries), cmocka_unit_test(tensor_routes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
