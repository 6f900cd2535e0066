#include "plugin/testing/fixture.h"

#include <string.h>

void expect_status(zkpoly_status actual, zkpoly_status expected, const zkpoly_error *error, const char *words,
                   const char *file, int line) {
  if (actual == expected && strstr(error->message, words)) return;
  fail_msg("%s:%d: expected %s with \"%s\", but got %s: %s", file, line, API->status_name(expected), words,
           API->status_name(actual), error->message);
}

zkpoly_context *open_context(uint32_t kind, uint32_t flags) {
  zkpoly_context_desc desc = {.size = sizeof desc, .flags = flags, .backend = kind, .threads = 2};
  zkpoly_context *context = NULL;
  SUCCEEDS(API->context_create(&desc, &context, error));
  return context;
}

static zkpoly_field *create_field(zkpoly_field_desc desc) {
  desc.size = sizeof desc;
  zkpoly_field *created = NULL;
  SUCCEEDS(API->field_create(&desc, &created, error));
  return created;
}

zkpoly_field *open_field(const char *name, uint64_t degree) {
  return create_field((zkpoly_field_desc){.form = ZKPOLY_FORM_MONTGOMERY, .name = name, .degree = degree});
}

zkpoly_field *open_prime_field(uint64_t modulus) {
  return create_field((zkpoly_field_desc){.modulus = {&modulus, sizeof modulus}});
}

static void fill(uint8_t *bytes, uint64_t count, uint64_t *state) {
  for (uint64_t i = 0; i < count; i++) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    bytes[i] = (uint8_t)(*state >> 56);
  }
}

void fixture_open(fixture *x, zkpoly_context *context, zkpoly_plan_desc desc, const char *spaces) {
  *x = (fixture){.context = context, .args.size = sizeof x->args};
  desc.size = sizeof desc;
  SUCCEEDS(API->plan_create(context, &desc, &x->plan, error));
  const plan_shape *shape = &x->plan->shape;
  uint64_t state = desc.length + desc.batch;

  zkpoly_execute_args *args = &x->args;
  zkpoly_buffer *members[ROLE_COUNT] = {&args->input,    &args->second, &args->third,       &args->points,
                                        &args->openings, &args->output, &args->coefficients};
  size_t turn = 0;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    uint64_t bytes = shape->matrices[role].bytes;
    if (!bytes) continue;
    const char *letters = "hpd";
    uint32_t space = (uint32_t)(strchr(letters, spaces[turn++ % strlen(spaces)]) - letters);
    SUCCEEDS(API->memory_allocate(context, space, bytes, &x->owned[role], error));
    fill(x->owned[role].data, bytes, &state);
    *members[role] = x->owned[role];
  }

  fill((uint8_t *)x->scalars, sizeof x->scalars, &state);
  uint64_t base_bytes = shape->field->element_bytes;
  uint64_t bytes = base_bytes * shape->field->degree;
  uint32_t operation = desc.operation;
  if ((shape->domain && !shape->on_circle) || operation == ZKPOLY_OP_SCALE)
    args->shift = (zkpoly_scalar){x->scalars[0], base_bytes};
  if (operation == ZKPOLY_OP_QUOTIENT || (operation >= ZKPOLY_OP_MULTIPLY && operation <= ZKPOLY_OP_SCALE)) {
    args->factor = (zkpoly_scalar){x->scalars[1], bytes};
  }
  if (operation == ZKPOLY_OP_QUOTIENT) {
    args->point = (zkpoly_scalar){x->scalars[2], bytes};
    args->challenge = (zkpoly_scalar){x->scalars[3], bytes};
  }
}

void fixture_close(fixture *x) {
  for (buffer_role role = 0; role < ROLE_COUNT; role++) API->memory_free(x->context, &x->owned[role]);
  API->plan_destroy(x->plan);
}

void assert_same_buffers(const fixture *x, const fixture *y) {
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    const zkpoly_buffer *a = &x->owned[role];
    assert_int_equal(a->bytes, y->owned[role].bytes);
    if (a->bytes && memcmp(a->data, y->owned[role].data, a->bytes) != 0) {
      fail_msg("%s of %s differs", role_name(role), operation_name(x->plan->shape.operation));
    }
  }
}
