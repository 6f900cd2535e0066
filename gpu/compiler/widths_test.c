// Random transforms modulo primes that are not built in, on stand-in devices with little and with much shared memory.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

// cmocka needs the headers above first.
#include <cmocka.h>

#include "gpu/testing/transform_trial.h"

// Its prime is the largest of that many bits that is 1 modulo 2^20.
static field field_with_bits(unsigned bits) {
  element modulus = {{1}};
  for (unsigned bit = 20; bit < bits; bit++) modulus.limb[bit / 64] |= UINT64_C(1) << bit % 64;
  const zkpoly_field_desc desc = {.modulus = {&modulus, sizeof modulus}};
  field f;
  while (field_init(&f, &desc, NULL) != ZKPOLY_OK) modulus.limb[0] -= 1 << 20;
  return f;
}

static void transforms_match_the_host(void **state) {
  const unsigned bits = (unsigned)(uintptr_t)*state;
  const field f = field_with_bits(bits);
  const uint64_t shared_kb[] = {64, 99, 227}, multiprocessors[] = {1, 132};
  uint64_t seed = bits;
  for (unsigned round = 0; round < 6; round++) {
    const opened device = open_device(shared_kb[round % 3], multiprocessors[round / 3], 400);
    for (unsigned i = 0; i < 12; i++) {
      const trial t = draw_trial(&seed, &f, bits <= 64 ? 16 : 12);
      run_trial(device.gpu, &seed, &t);
    }
    close_device(device);
  }
}

#define WIDTH_TEST(bits) \
  {.name = #bits " bits", .test_func = transforms_match_the_host, .initial_state = (void *)(bits)}

int main(void) {
  const struct CMUnitTest tests[] = {WIDTH_TEST(32), WIDTH_TEST(64), WIDTH_TEST(128), WIDTH_TEST(319), WIDTH_TEST(768)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
