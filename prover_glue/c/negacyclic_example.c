// Multiplies two polynomials modulo x^n + 1 and a lattice library's prime, and compares with the schoolbook product.
#include <stdio.h>
#include <stdlib.h>

#include "example.h"

enum { N = 1024 };

static const uint64_t prime = 1152921504606584833;

// Leaves the product in `a`.
static void multiply_negacyclic(zkpoly_buffer a, zkpoly_buffer b) {
  const zkpoly_field *field = make_prime_field(&prime, sizeof prime);
  uint64_t psi = 0;
  find_root(field, 2 * N, &psi, sizeof psi);
  const zkpoly_scalar shift = {&psi, sizeof psi};
  const zkpoly_view reversed = {.order = ZKPOLY_ORDER_REVERSED};

  const zkpoly_plan_desc ntt = {
      .operation = ZKPOLY_OP_NTT, .field = field, .length = N, .batch = 1, .output = reversed};
  run(ntt, (zkpoly_execute_args){.input = a, .output = a, .shift = shift});
  run(ntt, (zkpoly_execute_args){.input = b, .output = b, .shift = shift});
  run((zkpoly_plan_desc){.operation = ZKPOLY_OP_MULTIPLY, .field = field, .length = N, .batch = 1},
      (zkpoly_execute_args){.input = a, .second = b, .output = a});
  run((zkpoly_plan_desc){.operation = ZKPOLY_OP_INTT, .field = field, .length = N, .batch = 1, .input = reversed},
      (zkpoly_execute_args){.input = a, .output = a, .shift = shift});
}

static uint64_t schoolbook(const uint64_t *a, const uint64_t *b, int k) {
  uint64_t sum = 0;
  for (int i = 0; i < N; i++) {
    const uint64_t other = i <= k ? b[k - i] : prime - b[N + k - i];
    sum = (uint64_t)((sum + (__uint128_t)a[i] * other) % prime);
  }
  return sum;
}

int main(void) {
  static uint64_t a[N], b[N], product[N];
  for (uint64_t i = 0; i < N; i++) a[i] = i * 0x9e3779b97f4a7c15 % prime, b[i] = a[i] * a[i] % prime;

  example_start();
  const zkpoly_buffer first = upload(a, sizeof a);
  multiply_negacyclic(first, upload(b, sizeof b));
  download(product, first);
  example_finish();

  int wrong = 0;
  for (int k = 0; k < N; k++) wrong += product[k] != schoolbook(a, b, k);
  printf("negacyclic: %d of %d coefficients differ from the schoolbook product\n", wrong, N);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
