// Any descriptor is either refused, with a message and with nothing written, or gives a result that verifies. Plans too
// large to run are only made, on a device that runs no kernel.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"
#include "plugin/fuzz/decode.h"
#include "plugin/objects.h"
#include "support/bits.h"

#define API (zkpoly_get_api(ZKPOLY_API_VERSION))

enum { MOST_ELEMENTS = 1 << 9, MOST_BUFFER_BYTES = 1 << 16, MOST_WORKSPACE_BYTES = 1 << 22, SLACK_BYTES = 16 };
enum { INPUT, SECOND, THIRD, POINTS, OPENINGS, COEFFICIENTS, OUTPUT, WORKSPACE, BUFFERS };

static zkpoly_error error;

static bool succeeded(zkpoly_status status) {
  if (status == ZKPOLY_OK) return true;
  if ((status > ZKPOLY_UNSUPPORTED && status != ZKPOLY_OUT_OF_MEMORY) || !error.message[0]) {
    (void)fprintf(stderr, "%s: %s\n", API->status_name(status), error.message);
    abort();
  }
  error.message[0] = 0;
  return false;
}

// The stand-in's device memory can be read directly.
static uint64_t checksum(const zkpoly_buffer *owned) {
  uint64_t sum = 0;
  for (unsigned role = 0; role < WORKSPACE; role++) {
    for (uint64_t i = 0; i < owned[role].bytes; i++) sum = 31 * sum + ((const uint8_t *)owned[role].data)[i];
  }
  return sum;
}

// Sometimes short, misaligned, inside an earlier buffer or in another space than it says, but never outside memory.
static zkpoly_buffer take_buffer(source *s, zkpoly_context *context, uint64_t bytes, unsigned role,
                                 zkpoly_buffer *owned) {
  const bool is_odd = take_rarity(s);
  if (!bytes && !is_odd) return (zkpoly_buffer){0};
  const uint32_t space = role == WORKSPACE || take_byte(s) % 4 != 3 ? ZKPOLY_SPACE_DEVICE : take_byte(s) % 2;
  const bool in_place = role == OUTPUT && take_byte(s) % 4 == 3;
  if (!succeeded(API->memory_allocate(context, space, bytes + (is_odd ? SLACK_BYTES : 0), &owned[role], &error))) {
    return (zkpoly_buffer){0};
  }
  for (uint64_t i = 0, seed = take_byte(s); role != WORKSPACE && i < owned[role].bytes; i++) {
    ((uint8_t *)owned[role].data)[i] = (uint8_t)(seed % 2 ? seed : (i + role) * (i + 7) * seed >> 3);
  }
  zkpoly_buffer given = owned[in_place ? INPUT : role];
  if (!is_odd) return given;
  given = owned[role - take_byte(s) % (role + 1)];
  const uint64_t skipped = smaller(take_byte(s) % SLACK_BYTES, given.bytes);
  if (skipped) given.data = (uint8_t *)given.data + skipped;
  given.bytes -= skipped + smaller(take_byte(s) % SLACK_BYTES, given.bytes - skipped);
  if (take_rarity(s)) given.space = take_byte(s) % 4;
  given.reserved = take_rarity(s);
  return given;
}

static void execute(source *s, zkpoly_context *context, const zkpoly_plan *plan, const zkpoly_plan_desc *desc,
                    const zkpoly_field_info *about) {
  zkpoly_plan_info info = {.size = sizeof info};
  if (API->plan_info(plan, &info, NULL) != ZKPOLY_OK) abort();
  const bool is_binary = desc->operation >= ZKPOLY_OP_ADD && desc->operation <= ZKPOLY_OP_MULTIPLY_SUBTRACT;
  const uint64_t bytes[BUFFERS] = {info.input_bytes,
                                   is_binary ? info.input_bytes : 0,
                                   desc->operation == ZKPOLY_OP_MULTIPLY_SUBTRACT ? info.input_bytes : 0,
                                   info.points_bytes,
                                   info.openings_bytes,
                                   info.coefficients_bytes,
                                   info.output_bytes,
                                   take_byte(s) % 2 ? info.workspace_bytes : 0};
  for (unsigned role = 0; role < BUFFERS; role++) {
    if (bytes[role] > (role == WORKSPACE ? MOST_WORKSPACE_BYTES : MOST_BUFFER_BYTES)) return;
  }
  zkpoly_execute_args args = take_scalars(s, desc, about);
  zkpoly_buffer *members[BUFFERS] = {&args.input,    &args.second,       &args.third,  &args.points,
                                     &args.openings, &args.coefficients, &args.output, &args.workspace};
  zkpoly_buffer owned[BUFFERS] = {0};
  for (unsigned role = 0; role < BUFFERS; role++) *members[role] = take_buffer(s, context, bytes[role], role, owned);
  const uint64_t before = checksum(owned);
  if (!succeeded(API->execute(plan, take_sized(s, &args, sizeof args), &error)) && checksum(owned) != before) abort();
  for (unsigned role = 0; role < BUFFERS; role++) API->memory_free(context, &owned[role]);
}

static CUresult launch_nothing(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra) {
  (void)config, (void)function, (void)parameters, (void)extra;
  return CUDA_SUCCESS;
}

static bool is_small(const zkpoly_plan_desc *desc) {
  const double rows = (double)larger(desc->length, 1) * (double)larger(desc->blowup, 1) + (double)desc->point_count;
  return rows * (double)larger(desc->batch, 1) <= MOST_ELEMENTS;
}

static void plan_and_execute(source *s, zkpoly_context *context, const zkpoly_field *made) {
  zkpoly_field_info info = {.size = sizeof info};
  uint8_t root[ZKPOLY_MAX_ELEMENT_BYTES];
  if (API->field_info(made, &info, NULL) != ZKPOLY_OK) abort();
  const zkpoly_plan_desc desc = take_plan(s, made, &info);
  succeeded(API->field_root(made, desc.length, root, info.element_bytes, &error));
  for (unsigned i = 0; i < context->device_count; i++) {
    context->devices[i]->tune.piece_bytes = 1 << 12; // pinned memory is slow to poison and to clear
    if (!is_small(&desc)) gpu_of(context->devices[i]->gpu)->cuda.launch = launch_nothing;
  }
  zkpoly_plan *plan = NULL;
  if (succeeded(API->plan_create(context, take_sized(s, &desc, sizeof desc), &plan, &error)) && is_small(&desc)) {
    execute(s, context, plan, &desc, &info);
  }
  API->plan_destroy(plan);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  source s = {.next = data, .end = data + bytes};
  zkpoly_context *context = NULL;
  zkpoly_field *made = NULL;
  if (succeeded(API->field_create(take_field(&s, API), &made, &error)) &&
      succeeded(API->context_create(take_context(&s), &context, &error))) {
    plan_and_execute(&s, context, made);
  }
  API->context_destroy(context);
  API->field_destroy(made);
  source_free(&s);
  return 0;
}
