#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/failure.h"
#include "tools/cli/commands.h"
#include "tools/cli/files.h"
#include "tools/common/progress.h"
#include "tools/common/text.h"

typedef struct computation {
  const session *host;
  const options *given;
  named_field field;
  zkpoly_plan *plan;
  zkpoly_execute_args args;
  output_file output;
  uint8_t root[ZKPOLY_MAX_ELEMENT_BYTES], shift[ZKPOLY_MAX_ELEMENT_BYTES];
} computation;

static bool is_reduced(const zkpoly_field_info *field, const uint8_t *element) {
  for (size_t i = field->element_bytes; i-- > 0;) {
    if (element[i] != field->modulus[i]) return element[i] < field->modulus[i];
  }
  return false;
}

// Leaves `scalar` as the default if the option is absent.
static zkpoly_status parse_element(const zkpoly_field_info *field, const char *label, const char *text,
                                   uint8_t *storage, zkpoly_scalar *scalar, zkpoly_error *error) {
  if (!text) return ZKPOLY_OK;
  TRY(parse_integer(label, text, storage, field->element_bytes, error));
  if (!is_reduced(field, storage)) {
    return FAIL(error, ZKPOLY_BAD_SCALAR, "%s is %.200s; it must be below the modulus, %s", label, text,
                format_hex(field->modulus, field->element_bytes).digits);
  }
  *scalar = (zkpoly_scalar){storage, field->element_bytes};
  return ZKPOLY_OK;
}

static zkpoly_status parse_generator(computation *job, zkpoly_scalar *generator, zkpoly_error *error) {
  const zkpoly_field_info *field = &job->field.info;
  const char *text = job->given->root;
  if (job->given->shift) return FAIL(error, ZKPOLY_BAD_OPTION, "--shift is given, but the circle FFT has none");
  if (!text) return ZKPOLY_OK;
  const char *comma = strchr(text, ',');
  if (!comma) {
    return FAIL(error, ZKPOLY_BAD_OPTION,
                "--root is \"%.120s\"; on the circle it must be a point X,Y, such as stwo's 2,1268011823", text);
  }
  char *x = strndup(text, (size_t)(comma - text));
  if (!x) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no memory to read --root");
  zkpoly_status status = parse_element(field, "the X of --root", x, job->root, generator, error);
  free(x);
  TRY(status);
  TRY(parse_element(field, "the Y of --root", comma + 1, job->root + field->element_bytes, generator, error));
  *generator = (zkpoly_scalar){job->root, 2ULL * field->element_bytes};
  return ZKPOLY_OK;
}

// Maps a file that holds whole groups of elements, and counts the groups.
static zkpoly_status map_groups(const zkpoly_field_info *field, const char *path, const char *label, uint64_t group,
                                zkpoly_buffer *contents, uint64_t *count, zkpoly_error *error) {
  TRY(input_map(path, contents, error));
  uint64_t group_bytes = group * field->element_bytes, extra = contents->bytes % group_bytes;
  *count = contents->bytes / group_bytes;
  if (extra == 0) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_SIZE,
              "%s has %" PRIu64 " bytes, which is not a multiple of %" PRIu64 " (%" PRIu32
              "-byte elements times %s %" PRIu64 "): %" PRIu64 " are left over at byte %" PRIu64,
              path, contents->bytes, group_bytes, field->element_bytes, label, group, extra, contents->bytes - extra);
}

static zkpoly_status check_reduced(const zkpoly_field_info *field, const char *path, zkpoly_buffer contents,
                                   zkpoly_error *error) {
  for (uint64_t offset = 0; offset < contents.bytes; offset += field->element_bytes) {
    const uint8_t *element = (const uint8_t *)contents.data + offset;
    if (is_reduced(field, element)) continue;
    return FAIL(error, ZKPOLY_BAD_BUFFER,
                "%s: element %" PRIu64 ", at byte %" PRIu64
                ", is %s, which is not below the modulus %s; check the field, and that the file is little-endian",
                path, offset / field->element_bytes, offset, format_hex(element, field->element_bytes).digits,
                format_hex(field->modulus, field->element_bytes).digits);
  }
  return ZKPOLY_OK;
}

static zkpoly_plan_desc describe_operation(const options *given) {
  zkpoly_plan_desc desc = {
      .size = sizeof desc,
      .batch = given->batch,
      .blowup = given->blowup,
      .flags = given->verb == VERB_LDE || given->from_values ? ZKPOLY_PLAN_FROM_VALUES : 0,
      .input = {.layout = given->layout, .order = input_order(given->orders)},
  };
  if (given->verb == VERB_EVAL) {
    desc.operation = ZKPOLY_OP_EVALUATE;
    if (given->from_values) desc.input.order = output_order(given->orders);
    return desc;
  }
  uint32_t transform = given->inverse ? ZKPOLY_OP_INTT : ZKPOLY_OP_NTT;
  desc.operation = given->verb == VERB_LDE ? ZKPOLY_OP_EXTEND : transform;
  desc.output = (zkpoly_view){.layout = given->layout, .order = output_order(given->orders)};
  return desc;
}

static zkpoly_status create_plan(computation *job, zkpoly_error *error) {
  const options *given = job->given;
  const zkpoly_field_info *field = &job->field.info;
  zkpoly_plan_desc desc = describe_operation(given);
  desc.field = job->field.handle;
  bool on_circle = job->field.on_circle;
  if (on_circle) {
    desc.flags |= ZKPOLY_PLAN_CIRCLE;
    TRY(parse_generator(job, &desc.root, error));
  } else {
    TRY(parse_element(field, "--root", given->root, job->root, &desc.root, error));
    TRY(parse_element(field, "--shift", given->shift, job->shift, &job->args.shift, error));
  }
  TRY(map_groups(field, given->input, "--batch", given->batch, &job->args.input, &desc.length, error));
  if (given->points) {
    TRY(map_groups(field, given->points, on_circle ? "x and y, that is" : "--extension", given->extension << on_circle,
                   &job->args.points, &desc.point_count, error));
  }
  zkpoly_error cause;
  zkpoly_status status = job->host->api->plan_create(job->host->context, &desc, &job->plan, &cause);
  if (status == ZKPOLY_OK) return status;
  return FAIL(error, status, "%s, read as %" PRIu64 " x %" PRIu64 " elements: %s", given->input, desc.batch,
              desc.length, cause.message);
}

static zkpoly_status compute(computation *job, zkpoly_error *error) {
  const zkpoly_api *api = job->host->api;
  const options *given = job->given;
  TRY(open_field(api, given->field, ZKPOLY_FORM_PLAIN, given->extension, &job->field, error));
  TRY(create_plan(job, error));
  zkpoly_plan_info sizes = {.size = sizeof sizes};
  TRY(api->plan_info(job->plan, &sizes, error));
  TRY(output_open(given->output, &job->output, error));
  TRY(api->memory_allocate(job->host->context, ZKPOLY_SPACE_HOST, sizes.output_bytes, &job->args.output, error));

  progress_step("reading");
  TRY(check_reduced(&job->field.info, given->input, job->args.input, error));
  TRY(check_reduced(&job->field.info, given->points, job->args.points, error));
  progress_step(given->verify ? "computing and verifying" : "computing");
  TRY(api->execute(job->plan, &job->args, error));
  progress_step("writing");
  return output_commit(&job->output, job->args.output, error);
}

zkpoly_status command_compute(const session *host, const options *given, zkpoly_error *error) {
  computation job = {.host = host, .given = given, .args.size = sizeof job.args};
  progress_begin("%s", given->input);
  zkpoly_status status = compute(&job, error);
  progress_end();
  output_close(&job.output);
  host->api->memory_free(host->context, &job.args.output);
  input_unmap(&job.args.points);
  input_unmap(&job.args.input);
  host->api->plan_destroy(job.plan);
  host->api->field_destroy(job.field.handle);
  return status;
}
