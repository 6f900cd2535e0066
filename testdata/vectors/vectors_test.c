// Runs each vector file named on the command line through the ABI. README.md gives the format.
#include <cmocka.h>
#include <setjmp.h>
#include <sodium.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/zkpoly.h"

#define MAX_BYTES 32768

typedef struct byte_string {
  _Alignas(8) uint8_t data[MAX_BYTES];
  size_t count;
} byte_string;

typedef struct vector {
  char field_name[32];
  zkpoly_field_desc field;
  zkpoly_plan_desc plan;
  byte_string root, shift, points, input, output;
} vector;

typedef struct choice {
  const char *name;
  uint32_t first, second;
} choice;

static const choice operations[] = {{"ntt", ZKPOLY_OP_NTT, 0},
                                    {"intt", ZKPOLY_OP_INTT, 0},
                                    {"extend", ZKPOLY_OP_EXTEND, ZKPOLY_PLAN_FROM_VALUES},
                                    {"evaluate", ZKPOLY_OP_EVALUATE, 0},
                                    {"evaluate_values", ZKPOLY_OP_EVALUATE, ZKPOLY_PLAN_FROM_VALUES},
                                    {0}};
static const choice domains[] = {{"coset", 0, 0}, {"circle", ZKPOLY_PLAN_CIRCLE, 0}, {0}};
static const choice forms[] = {{"plain", ZKPOLY_FORM_PLAIN, 0}, {"montgomery", ZKPOLY_FORM_MONTGOMERY, 0}, {0}};
static const choice layouts[] = {
    {"contiguous", ZKPOLY_LAYOUT_CONTIGUOUS, 0}, {"interleaved", ZKPOLY_LAYOUT_INTERLEAVED, 0}, {0}};
static const choice orders[] = {{"nn", ZKPOLY_ORDER_NATURAL, ZKPOLY_ORDER_NATURAL},
                                {"nr", ZKPOLY_ORDER_NATURAL, ZKPOLY_ORDER_REVERSED},
                                {"rn", ZKPOLY_ORDER_REVERSED, ZKPOLY_ORDER_NATURAL},
                                {"rr", ZKPOLY_ORDER_REVERSED, ZKPOLY_ORDER_REVERSED},
                                {0}};

static choice parse_choice(const choice *choices, const char *text) {
  while (choices->name && strcmp(choices->name, text) != 0) choices++;
  if (!choices->name) fail_msg("unknown value '%s'", text);
  return *choices;
}

static uint64_t parse_count(const char *text) {
  char *end = NULL;
  uint64_t count = strtoull(text, &end, 10);
  assert_string_equal(end, "");
  return count;
}

static void parse_bytes(byte_string *bytes, const char *text) {
  assert_int_equal(sodium_hex2bin(bytes->data, MAX_BYTES, text, strlen(text), " ", &bytes->count, NULL), 0);
}

static void parse_line(vector *v, const char *key, const char *value) {
  if (strcmp(key, "operation") == 0) {
    choice operation = parse_choice(operations, value);
    v->plan.operation = operation.first;
    v->plan.flags |= operation.second;
  } else if (strcmp(key, "domain") == 0) {
    v->plan.flags |= parse_choice(domains, value).first;
  } else if (strcmp(key, "field") == 0) {
    assert_true(strlen(value) < sizeof v->field_name);
    memcpy(v->field_name, value, strlen(value) + 1);
  } else if (strcmp(key, "form") == 0) {
    v->field.form = parse_choice(forms, value).first;
  } else if (strcmp(key, "degree") == 0) {
    v->field.degree = parse_count(value);
  } else if (strcmp(key, "length") == 0) {
    v->plan.length = parse_count(value);
  } else if (strcmp(key, "batch") == 0) {
    v->plan.batch = parse_count(value);
  } else if (strcmp(key, "blowup") == 0) {
    v->plan.blowup = parse_count(value);
  } else if (strcmp(key, "layout") == 0) {
    v->plan.input.layout = parse_choice(layouts, value).first;
  } else if (strcmp(key, "order") == 0) {
    choice order = parse_choice(orders, value);
    v->plan.input.order = order.first;
    v->plan.output.order = order.second;
  } else if (strcmp(key, "root") == 0) {
    parse_bytes(&v->root, value);
  } else if (strcmp(key, "shift") == 0) {
    parse_bytes(&v->shift, value);
  } else if (strcmp(key, "points") == 0) {
    parse_bytes(&v->points, value);
  } else if (strcmp(key, "input") == 0) {
    parse_bytes(&v->input, value);
  } else if (strcmp(key, "output") == 0) {
    parse_bytes(&v->output, value);
  } else {
    fail_msg("unknown key '%s'", key);
  }
}

static zkpoly_scalar as_scalar(const byte_string *bytes) {
  return (zkpoly_scalar){bytes->count ? bytes->data : NULL, bytes->count};
}

static zkpoly_buffer as_buffer(byte_string *bytes) {
  return (zkpoly_buffer){.data = bytes->count ? bytes->data : NULL, .bytes = bytes->count};
}

static void check_vector(const zkpoly_api *api, zkpoly_context *context, vector *v, unsigned line) {
  zkpoly_error error;
  zkpoly_field *field = NULL;
  zkpoly_field_info field_info = {.size = sizeof field_info};
  v->field.size = sizeof v->field;
  v->field.name = v->field_name;
  if (api->field_create(&v->field, &field, &error) || api->field_info(field, &field_info, &error))
    fail_msg("line %u: %s", line, error.message);

  v->plan.size = sizeof v->plan;
  v->plan.field = field;
  v->plan.root = as_scalar(&v->root);
  v->plan.point_count = v->points.count / field_info.element_bytes / field_info.degree;
  if (v->plan.flags & ZKPOLY_PLAN_CIRCLE) v->plan.point_count /= 2;
  if (v->plan.operation != ZKPOLY_OP_EVALUATE) v->plan.output.layout = v->plan.input.layout;
  byte_string result = {.count = v->output.count};
  zkpoly_execute_args args = {.size = sizeof args,
                              .input = as_buffer(&v->input),
                              .output = as_buffer(&result),
                              .points = as_buffer(&v->points),
                              .shift = as_scalar(&v->shift)};
  zkpoly_plan *plan = NULL;
  zkpoly_plan_info sizes = {.size = sizeof sizes};
  if (api->plan_create(context, &v->plan, &plan, &error) || api->plan_info(plan, &sizes, &error) ||
      api->execute(plan, &args, &error))
    fail_msg("line %u: %s", line, error.message);
  api->plan_destroy(plan);
  api->field_destroy(field);

  if (result.count == 0 || sizes.input_bytes != v->input.count || sizes.output_bytes != result.count)
    fail_msg("line %u: the data is empty or does not have the plan's size", line);
  if (memcmp(result.data, v->output.data, result.count) != 0) fail_msg("line %u: the output differs", line);
}

static void file_matches(void **state) {
  const zkpoly_api *api = zkpoly_get_api(ZKPOLY_API_VERSION);
  zkpoly_error error;
  zkpoly_context *context = NULL;
  zkpoly_context_desc desc = {.size = sizeof desc, .flags = ZKPOLY_CONTEXT_ENVIRONMENT};
  if (api->context_create(&desc, &context, &error)) fail_msg("%s", error.message);

  FILE *file = fopen(*state, "r");
  assert_non_null(file);
  vector v = {0};
  char *text = NULL;
  size_t capacity = 0;
  unsigned cases = 0, pending_lines = 0;
  for (unsigned line = 1; getline(&text, &capacity, file) > 0; line++) {
    text[strcspn(text, "\n")] = '\0';
    if (text[0] == '\0' || text[0] == '#') continue;
    char *value = text;
    const char *key = strsep(&value, " ");
    parse_line(&v, key, value ? value : "");
    pending_lines++;
    if (strcmp(key, "output") != 0) continue;
    check_vector(api, context, &v, line);
    memset(&v, 0, sizeof v);
    pending_lines = 0;
    cases++;
  }
  free(text);
  assert_int_equal(fclose(file), 0);
  api->context_destroy(context);
  assert_int_not_equal(cases, 0);
  assert_int_equal(pending_lines, 0);
}

int main(int argc, char **argv) {
  int failures = argc < 2;
  for (int i = 1; i < argc; i++) {
    const struct CMUnitTest tests[] = {{.name = argv[i], .test_func = file_matches, .initial_state = argv[i]}};
    failures += cmocka_run_group_tests_name(argv[i], tests, NULL, NULL);
  }
  return failures != 0;
}
