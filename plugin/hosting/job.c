#include "plugin/hosting/job.h"

#include <stdlib.h>
#include <string.h>

#include "support/failure.h"

enum { MOST_PAIRS = 16 };

// Below every prime's top word, so that no backend changes it in reading it.
uint32_t job_input_word(uint64_t index) {
  uint64_t mixed = (index + 1) * 0x9e3779b97f4a7c15;
  return (uint32_t)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 40);
}

static void fill(void *memory, uint64_t bytes, uint64_t seed) {
  for (uint64_t i = 0; i < bytes / sizeof(uint32_t); i++) ((uint32_t *)memory)[i] = job_input_word((seed << 40) + i);
}

// The tests' own memory comes from reallocarray, which the library never calls, so a test can tell the two apart.
static zkpoly_buffer host_buffer(uint64_t bytes) {
  void *data = reallocarray(NULL, bytes, 1);
  if (!data) abort();
  return (zkpoly_buffer){.data = data, .bytes = bytes};
}

static void drop(zkpoly_buffer buffer) {
  explicit_bzero(buffer.data, buffer.bytes);
  free(buffer.data);
}

static zkpoly_status supply(hosted_job *job, uint32_t space, uint64_t bytes, uint64_t seed, zkpoly_buffer *buffer) {
  if (!bytes) return ZKPOLY_OK;
  TRY(job->api->memory_allocate(job->context, space, bytes, buffer, &job->error));
  zkpoly_buffer image = host_buffer(bytes);
  fill(image.data, bytes, seed);
  zkpoly_status status = job->api->memory_copy(job->context, buffer, &image, job->stream, &job->error);
  drop(image);
  return status;
}

// From order 4 up, this gives another root of the same order.
static void negate(const zkpoly_field_info *field, uint8_t *x) {
  for (unsigned i = 0, borrow = 0; i < field->element_bytes; i++) {
    unsigned difference = field->modulus[i] - x[i] - borrow;
    x[i] = (uint8_t)difference;
    borrow = difference >> 31;
  }
}

static zkpoly_status plan(hosted_job *job, const job_shape *shape, const zkpoly_field *field) {
  const zkpoly_api *api = job->api;
  zkpoly_field_info info = {.size = sizeof info};
  TRY(api->field_info(field, &info, &job->error));
  zkpoly_pair pairs[MOST_PAIRS];
  for (uint32_t i = 0; i < shape->pair_count; i++) {
    pairs[i] = (zkpoly_pair){(uint32_t)((i + shape->pair_count) % shape->batch), (uint32_t)(i % shape->point_count)};
  }
  zkpoly_plan_desc desc = {
      .size = sizeof desc,
      .operation = shape->operation,
      .field = field,
      .flags = (shape->from_values ? ZKPOLY_PLAN_FROM_VALUES : 0) | (shape->on_circle ? ZKPOLY_PLAN_CIRCLE : 0),
      .length = UINT64_C(1) << shape->log_length,
      .batch = shape->batch,
      .blowup = shape->operation == ZKPOLY_OP_EXTEND ? 2 : 0,
      .point_count = shape->point_count,
      .pairs = shape->pair_count ? pairs : NULL,
      .pair_count = shape->pair_count};
  if (shape->operation == ZKPOLY_OP_NTT) desc.output.order = ZKPOLY_ORDER_REVERSED;
  uint8_t root[ZKPOLY_MAX_ELEMENT_BYTES];
  if (shape->negated_root) {
    TRY(api->field_root(field, desc.length, root, info.element_bytes, &job->error));
    negate(&info, root);
    desc.root = (zkpoly_scalar){root, info.element_bytes};
  }
  fill(job->scalars, sizeof job->scalars, 1);
  if (shape->operation == ZKPOLY_OP_EXTEND && !shape->on_circle) {
    job->args.shift = (zkpoly_scalar){job->scalars[0], info.element_bytes};
  }
  if (shape->operation == ZKPOLY_OP_QUOTIENT) {
    job->args.point = (zkpoly_scalar){job->scalars[0], (uint64_t)info.degree * info.element_bytes};
    job->args.challenge = (zkpoly_scalar){job->scalars[1], job->args.point.bytes};
  }
  return api->plan_create(job->context, &desc, &job->plan, &job->error);
}

zkpoly_status job_open(hosted_job *job, const job_shape *shape) {
  const zkpoly_api *api = job->api;
  job->plan = NULL;
  job->args = (zkpoly_execute_args){.size = sizeof job->args, .stream = job->stream};
  zkpoly_field_desc desc = {.size = sizeof desc, .name = shape->field, .degree = shape->degree};
  const uint32_t full_prime = 0xfff00001;
  if (!shape->field) desc.modulus = (zkpoly_scalar){&full_prime, sizeof full_prime};
  zkpoly_field *field = NULL;
  TRY(api->field_create(&desc, &field, &job->error));
  zkpoly_status status = plan(job, shape, field);
  api->field_destroy(field);
  TRY(status);

  zkpoly_plan_info info = {.size = sizeof info};
  TRY(api->plan_info(job->plan, &info, &job->error));
  const uint32_t space = job->on_host ? ZKPOLY_SPACE_HOST : ZKPOLY_SPACE_DEVICE;
  TRY(supply(job, space, info.input_bytes, 0, &job->args.input));
  TRY(supply(job, space, info.points_bytes, 2, &job->args.points));
  TRY(supply(job, space, info.openings_bytes, 3, &job->args.openings));
  if (job->poison) TRY(supply(job, ZKPOLY_SPACE_DEVICE, info.workspace_bytes, job->poison, &job->args.workspace));
  return api->memory_allocate(job->context, space, info.output_bytes, &job->args.output, &job->error);
}

zkpoly_status job_execute(hosted_job *job) { return job->api->execute(job->plan, &job->args, &job->error); }

zkpoly_status job_digest(hosted_job *job, uint64_t *digest) {
  zkpoly_buffer image = host_buffer(job->args.output.bytes);
  zkpoly_status status = job->api->memory_copy(job->context, &image, &job->args.output, job->stream, &job->error);
  *digest = 0;
  for (uint64_t i = 0; status == ZKPOLY_OK && i < image.bytes / sizeof(uint32_t); i++) {
    *digest = ((*digest << 23 | *digest >> 41) + ((const uint32_t *)image.data)[i]) * 0x9e3779b97f4a7c15;
  }
  drop(image);
  return status;
}

void job_close(hosted_job *job) {
  zkpoly_execute_args *args = &job->args;
  zkpoly_buffer *buffers[] = {&args->input, &args->points, &args->openings, &args->workspace, &args->output};
  job->api->plan_destroy(job->plan);
  job->plan = NULL;
  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) job->api->memory_free(job->context, buffers[i]);
}

zkpoly_status job_run(hosted_job *job, const job_shape *shape, uint64_t *digest) {
  zkpoly_status status = job_open(job, shape);
  if (status == ZKPOLY_OK) status = job_execute(job);
  if (status == ZKPOLY_OK) status = job_digest(job, digest);
  job_close(job);
  return status;
}
