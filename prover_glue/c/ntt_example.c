// Loads the plugin and transforms a batch of BabyBear polynomials in device memory.
#include <zkpoly_loader.h>

enum { LENGTH = 1 << 12, BATCH = 8, MODULUS = 0x78000001 };

static zkpoly_error error;

static void check(int failed) {
  if (!failed) return;
  (void)fprintf(stderr, "%s\n", error.message);
  exit(EXIT_FAILURE);
}

static uint64_t horner(const uint32_t *coefficients, uint64_t x) {
  uint64_t sum = 0;
  for (int i = LENGTH; i-- > 0;) sum = (sum * x + coefficients[i]) % MODULUS;
  return sum;
}

int main(void) {
  static uint32_t coefficients[BATCH][LENGTH], values[BATCH][LENGTH];
  for (uint32_t i = 0; i < BATCH * LENGTH; i++) coefficients[i / LENGTH][i % LENGTH] = i * i % MODULUS;

  const zkpoly_api *api = zkpoly_load(&error);
  check(api == NULL);

  zkpoly_context *context = NULL;
  zkpoly_context_desc context_desc = {.size = sizeof context_desc, .flags = ZKPOLY_CONTEXT_ENVIRONMENT};
  check(api->context_create(&context_desc, &context, &error));

  zkpoly_field *field = NULL;
  zkpoly_field_desc field_desc = {.size = sizeof field_desc, .name = "babybear"};
  check(api->field_create(&field_desc, &field, &error));

  zkpoly_plan *plan = NULL;
  zkpoly_plan_desc plan_desc = {
      .size = sizeof plan_desc, .operation = ZKPOLY_OP_NTT, .field = field, .length = LENGTH, .batch = BATCH};
  check(api->plan_create(context, &plan_desc, &plan, &error));

  zkpoly_buffer data, source = {.data = coefficients, .bytes = sizeof coefficients};
  zkpoly_buffer result = {.data = values, .bytes = sizeof values};
  check(api->memory_allocate(context, ZKPOLY_SPACE_DEVICE, source.bytes, &data, &error));
  check(api->memory_copy(context, &data, &source, NULL, &error));
  zkpoly_execute_args args = {.size = sizeof args, .input = data, .output = data};
  check(api->execute(plan, &args, &error));
  check(api->memory_copy(context, &result, &data, NULL, &error));

  // Value i is f(root^i). Each polynomial is checked at every eighth point, starting from its own.
  uint32_t root = 0;
  check(api->field_root(field, LENGTH, &root, sizeof root, &error));
  int wrong = 0;
  for (uint64_t i = 0, x = 1; i < LENGTH; i++, x = x * root % MODULUS) {
    wrong += values[i % BATCH][i] != horner(coefficients[i % BATCH], x);
  }
  printf("ntt: %d of %d values differ from Horner's rule\n", wrong, LENGTH);

  api->memory_free(context, &data);
  api->plan_destroy(plan);
  api->field_destroy(field);
  api->context_destroy(context);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
