#include "example.h"

#include <zkpoly_loader.h>

enum { MAX_OBJECTS = 16 };

static const zkpoly_api *api;
static zkpoly_context *context;
static zkpoly_stream *stream;
static zkpoly_error error;
static zkpoly_field *fields[MAX_OBJECTS];
static zkpoly_buffer buffers[MAX_OBJECTS];
static int field_count, buffer_count;

static void require(int condition, const char *message) {
  if (condition) return;
  (void)fprintf(stderr, "%s\n", message);
  exit(EXIT_FAILURE);
}

static void check(zkpoly_status status) { require(status == ZKPOLY_OK, error.message); }

void example_start(void) {
  api = zkpoly_load(&error);
  require(api != NULL, error.message);
  zkpoly_context_desc desc = {.size = sizeof desc, .flags = ZKPOLY_CONTEXT_ENVIRONMENT};
  check(api->context_create(&desc, &context, &error));
  check(api->stream_create(context, &stream, &error));
}

void example_finish(void) {
  while (buffer_count) api->memory_free(context, &buffers[--buffer_count]);
  while (field_count) api->field_destroy(fields[--field_count]);
  api->stream_destroy(stream);
  api->context_destroy(context);
}

static const zkpoly_field *keep_field(zkpoly_field_desc desc) {
  require(field_count < MAX_OBJECTS, "too many fields");
  desc.size = sizeof desc;
  check(api->field_create(&desc, &fields[field_count], &error));
  return fields[field_count++];
}

const zkpoly_field *make_field(const char *name, uint64_t degree) {
  return keep_field((zkpoly_field_desc){.name = name, .degree = degree});
}

const zkpoly_field *make_prime_field(const void *modulus, uint64_t bytes) {
  return keep_field((zkpoly_field_desc){.modulus = {modulus, bytes}});
}

zkpoly_field_info describe_field(const zkpoly_field *field) {
  zkpoly_field_info info = {.size = sizeof info};
  check(api->field_info(field, &info, &error));
  return info;
}

void find_root(const zkpoly_field *field, uint64_t order, void *root, uint64_t bytes) {
  check(api->field_root(field, order, root, bytes, &error));
}

zkpoly_buffer device_buffer(uint64_t bytes) {
  require(buffer_count < MAX_OBJECTS, "too many buffers");
  check(api->memory_allocate(context, ZKPOLY_SPACE_DEVICE, bytes, &buffers[buffer_count], &error));
  return buffers[buffer_count++];
}

zkpoly_buffer upload(void *data, uint64_t bytes) {
  zkpoly_buffer to = device_buffer(bytes), from = {.data = data, .bytes = bytes};
  check(api->memory_copy(context, &to, &from, stream, &error));
  return to;
}

void download(void *data, zkpoly_buffer from) {
  zkpoly_buffer to = {.data = data, .bytes = from.bytes};
  check(api->memory_copy(context, &to, &from, stream, &error));
}

void run(zkpoly_plan_desc desc, zkpoly_execute_args args) {
  desc.size = sizeof desc;
  args.size = sizeof args;
  args.stream = stream;
  zkpoly_plan *plan = NULL;
  check(api->plan_create(context, &desc, &plan, &error));
  check(api->execute(plan, &args, &error));
  api->plan_destroy(plan);
}
