// Runs the worked examples of docs/operations.md.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/testing/fixture.h"

enum { LENGTH = 8 };

static void read_numbers(char *text, uint32_t *numbers) {
  for (int i = 0; i < LENGTH; i++) numbers[i] = (uint32_t)strtoul(text, &text, 10);
}

static void assert_maps(uint32_t operation, const char *from_order, char *from, const char *to_order, char *to) {
  const uint32_t root = 2;
  const uint32_t shift = 3;
  zkpoly_context *context = open_context(ZKPOLY_BACKEND_CPU, 0);
  zkpoly_field *small = open_prime_field(17);
  zkpoly_plan_desc desc = {.operation = operation,
                           .field = small,
                           .length = LENGTH,
                           .batch = 1,
                           .input.order = strcmp(from_order, "reversed") == 0,
                           .output.order = strcmp(to_order, "reversed") == 0,
                           .root = {&root, sizeof root}};
  fixture x;
  fixture_open(&x, context, desc, "h");
  x.args.shift.data = &shift;
  read_numbers(from, x.args.input.data);
  SUCCEEDS(API->execute(x.plan, &x.args, error));
  uint32_t expected[LENGTH];
  read_numbers(to, expected);
  assert_memory_equal(x.args.output.data, expected, sizeof expected);
  fixture_close(&x);
  API->field_destroy(small);
  API->context_destroy(context);
}

static void each_order_has_a_true_example(void **state) {
  (void)state;
  FILE *page = fopen("docs/operations.md", "r");
  assert_non_null(page);
  int examples = 0;
  for (char line[512]; fgets(line, sizeof line, page);) {
    char orders[2][16];
    char data[2][64];
    if (sscanf(line, "| %15[a-z] | %15[a-z] | %63[0-9 ]| %63[0-9 ]|", orders[0], orders[1], data[0], data[1]) != 4)
      continue;
    assert_maps(ZKPOLY_OP_NTT, orders[0], data[0], orders[1], data[1]);
    assert_maps(ZKPOLY_OP_INTT, orders[1], data[1], orders[0], data[0]);
    examples++;
  }
  assert_int_equal(fclose(page), 0);
  assert_int_equal(examples, 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_order_has_a_true_example)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
