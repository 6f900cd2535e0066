// The twiddles, through the butterflies that they are for, against the basis at the domain's points.
#include "fields/circle/circle.h"

#include <cmocka.h>

#include "support/bits.h"

enum { LOG_SIZE = 12, SIZE = 1 << LOG_SIZE };
static const uint64_t P = CIRCLE_MODULUS;

static uint64_t basis_value(circle_point at, uint64_t index) {
  uint64_t value = index & 1 ? at.y : 1;
  for (index >>= 1; index; index >>= 1, at = circle_multiply(at, at)) value = value * (index & 1 ? at.x : 1) % P;
  return value;
}

static uint64_t coefficient(uint64_t index) { return (index * index * 2654435761U + 7) % P; }

static void assert_butterflies_evaluate(const circle_domain *domain) {
  uint64_t size = 1ULL << domain->log_size, data[SIZE];
  uint32_t twiddles[SIZE];
  circle_twiddles(domain, false, 0, size, twiddles);
  for (uint64_t i = 0; i < size; i++) data[i] = coefficient(i);
  for (uint64_t blocks = 1, half = size / 2; half; blocks *= 2, half /= 2) {
    for (uint64_t i = 0; i < size; i++) {
      if (i & half) continue;
      uint64_t product = data[i + half] * twiddles[blocks + i / (2 * half)] % P;
      data[i + half] = (data[i] + P - product) % P;
      data[i] = (data[i] + product) % P;
    }
  }
  for (uint64_t i = 0; i < size; i += 1 + size / 100) {
    uint64_t sum = 0;
    for (uint64_t k = 0; k < size; k++) sum += coefficient(k) * basis_value(circle_domain_point(domain, i), k) % P;
    assert_int_equal(data[reverse_bits(i, domain->log_size)], sum % P);
  }
}

static void butterflies_give_the_values_on_standard_and_twin_domains(void **state) {
  (void)state;
  for (unsigned log_size = 0; log_size <= LOG_SIZE; log_size++) {
    circle_domain domain = circle_standard_domain(circle_generator(log_size + 1));
    assert_int_equal(domain.log_size, log_size);
    assert_butterflies_evaluate(&domain);
    domain.start = (circle_point){2, 1268011823};
    assert_butterflies_evaluate(&domain);
  }
}

static void any_range_of_inverses_matches_the_whole(void **state) {
  (void)state;
  circle_domain domain = circle_standard_domain(circle_generator(LOG_SIZE + 1));
  uint32_t twiddles[SIZE], inverses[SIZE];
  circle_twiddles(&domain, false, 0, SIZE, twiddles);
  for (uint64_t first = 0, count = 1; first < SIZE; first += count, count = smaller(3 * count, SIZE - first)) {
    circle_twiddles(&domain, true, first, count, inverses + first);
  }
  for (unsigned i = 0; i < SIZE; i++) assert_int_equal((uint64_t)twiddles[i] * inverses[i] % P, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(butterflies_give_the_values_on_standard_and_twin_domains),
                                     cmocka_unit_test(any_range_of_inverses_matches_the_whole)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
