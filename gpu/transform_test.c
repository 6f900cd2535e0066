// Random transforms and reorderings on stand-in devices of many shapes, each of which leads to other routes.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

// cmocka needs the headers above first.
#include <cmocka.h>

#include "gpu/testing/transform_trial.h"

static void run_trials(zkpoly_field_desc desc, unsigned log_elements) {
  const field f = field_of(desc);
  const uint64_t shared_kb[] = {64, 99, 227}, multiprocessors[] = {1, 3, 132}, l2_kb[] = {100, 400, 51200};
  uint64_t seed = f.modulus.limb[0];
  for (unsigned round = 0; round < 27; round++) {
    const opened device = open_device(shared_kb[round % 3], multiprocessors[round / 3 % 3], l2_kb[round / 9]);
    for (unsigned i = 0; i < 12; i++) {
      const trial t = draw_trial(&seed, &f, log_elements);
      run_trial(device.gpu, &seed, &t);
    }
    close_device(device);
  }
}

static void short_field(void **state) {
  (void)state;
  run_trials((zkpoly_field_desc){.name = "koalabear"}, 17);
}

static void circle(void **state) {
  (void)state;
  run_trials((zkpoly_field_desc){.name = "mersenne31"}, 17);
}

static void goldilocks(void **state) {
  (void)state;
  run_trials((zkpoly_field_desc){.name = "goldilocks"}, 16);
}

static void long_field(void **state) {
  (void)state;
  const uint64_t prime = 9223372036737335297U;
  run_trials((zkpoly_field_desc){.modulus = {&prime, sizeof prime}}, 15);
}

static void wide_fields(void **state) {
  (void)state;
  run_trials((zkpoly_field_desc){.name = "bls12_381"}, 13);
  run_trials((zkpoly_field_desc){.name = "bw6_761"}, 12);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(short_field), cmocka_unit_test(circle),
                                     cmocka_unit_test(goldilocks), cmocka_unit_test(long_field),
                                     cmocka_unit_test(wide_fields)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
