// A STARK's commit-and-open step over BabyBear. The trace stays on the device from its upload to FRI's input.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example.h"

enum { ROWS = 1 << 10, COLUMNS = 24, BLOWUP = 2, EXTENDED_ROWS = ROWS * BLOWUP, DEGREE = 4, MODULUS = 0x78000001 };

typedef uint32_t quartic[DEGREE];

static const zkpoly_field *base, *extension;
static const uint32_t shift = 31;
static const zkpoly_view natural_rows = {.layout = ZKPOLY_LAYOUT_INTERLEAVED};
static const zkpoly_view reversed_rows = {.layout = ZKPOLY_LAYOUT_INTERLEAVED, .order = ZKPOLY_ORDER_REVERSED};
// A prover draws these from its transcript.
static quartic zeta = {1234567, 2345678, 3456789, 4567890}, alpha = {97531, 86420, 75319, 64208};

static void commit_and_open(zkpoly_buffer trace, zkpoly_buffer openings, zkpoly_buffer quotient) {
  zkpoly_scalar coset = {&shift, sizeof shift};

  // Extend every column to a larger coset. A Merkle tree would now hash these rows, on the same stream.
  zkpoly_buffer extended = device_buffer(BLOWUP * trace.bytes);
  zkpoly_plan_desc extend = {
      .operation = ZKPOLY_OP_EXTEND,
      .flags = ZKPOLY_PLAN_FROM_VALUES,
      .field = base,
      .length = ROWS,
      .batch = COLUMNS,
      .blowup = BLOWUP,
      .input = natural_rows,
      .output = reversed_rows,
  };
  run(extend, (zkpoly_execute_args){.input = trace, .output = extended, .shift = coset});

  // In bit-reversed order the first ROWS rows are a coset of their own, which is enough to evaluate at zeta.
  zkpoly_buffer points = upload(zeta, sizeof zeta);
  zkpoly_plan_desc open = {
      .operation = ZKPOLY_OP_EVALUATE,
      .flags = ZKPOLY_PLAN_FROM_VALUES,
      .field = extension,
      .length = ROWS,
      .batch = COLUMNS,
      .point_count = 1,
      .input = reversed_rows,
  };
  run(open, (zkpoly_execute_args){.input = extended, .points = points, .output = openings, .shift = coset});

  // FRI's input: the sum over columns j of alpha^j (f_j(x) - f_j(zeta)) / (x - zeta).
  zkpoly_plan_desc divide = {
      .operation = ZKPOLY_OP_QUOTIENT,
      .field = extension,
      .length = EXTENDED_ROWS,
      .batch = COLUMNS,
      .input = reversed_rows,
  };
  zkpoly_execute_args args = {.input = extended, .openings = openings, .output = quotient, .shift = coset};
  args.point = (zkpoly_scalar){zeta, sizeof zeta};
  args.challenge = (zkpoly_scalar){alpha, sizeof alpha};
  run(divide, args);
}

// What FRI proves. The quotient has degree ROWS - 2 only if the openings are right.
static int degree_of(zkpoly_buffer quotient) {
  zkpoly_plan_desc interpolate = {
      .operation = ZKPOLY_OP_INTT,
      .field = base,
      .length = EXTENDED_ROWS,
      .batch = DEGREE,
      .input = reversed_rows,
      .output = natural_rows,
  };
  run(interpolate, (zkpoly_execute_args){.input = quotient, .output = quotient, .shift = {&shift, sizeof shift}});
  static quartic coefficients[EXTENDED_ROWS], zero;
  download(coefficients, quotient);
  int degree = EXTENDED_ROWS - 1;
  while (degree >= 0 && memcmp(coefficients[degree], zero, sizeof zero) == 0) degree--;
  return degree;
}

// sum = sum * zeta + term, modulo x^4 - 11.
static void horner_step(quartic sum, uint32_t term) {
  uint64_t product[2 * DEGREE] = {term};
  for (int i = 0; i < DEGREE; i++) {
    for (int j = 0; j < DEGREE; j++) product[i + j] += (uint64_t)sum[i] * zeta[j] % MODULUS;
  }
  for (int i = 0; i < DEGREE; i++) sum[i] = (uint32_t)((product[i] + 11 * product[DEGREE + i]) % MODULUS);
}

// Makes the trace from known coefficients, so that the openings can be found without the plugin.
static void make_trace(uint32_t trace[ROWS][COLUMNS], quartic openings[COLUMNS]) {
  uint32_t root = 0;
  find_root(base, ROWS, &root, sizeof root);
  uint64_t coefficient = 1;
  for (int term = 0; term < ROWS * COLUMNS; term++) {
    int column = term % COLUMNS;
    coefficient = (coefficient * coefficient + (uint64_t)term) % MODULUS;
    horner_step(openings[column], (uint32_t)coefficient);
    for (uint64_t row = 0, x = 1; row < ROWS; row++, x = x * root % MODULUS) {
      trace[row][column] = (uint32_t)((trace[row][column] * x + coefficient) % MODULUS);
    }
  }
}

int main(void) {
  example_start();
  base = make_field("babybear", 1);
  extension = make_field("babybear", DEGREE);
  static uint32_t trace[ROWS][COLUMNS];
  static quartic expected[COLUMNS], opened[COLUMNS];
  make_trace(trace, expected);

  zkpoly_buffer openings = device_buffer(sizeof opened), quotient = device_buffer(EXTENDED_ROWS * sizeof(quartic));
  commit_and_open(upload(trace, sizeof trace), openings, quotient);

  download(opened, openings);
  bool right = memcmp(opened, expected, sizeof opened) == 0;
  int degree = degree_of(quotient);
  printf("stark: the openings are %s; the quotient's degree is %d for %d rows\n", right ? "right" : "WRONG", degree,
         ROWS);
  example_finish();
  return right && degree == ROWS - 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
