#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/failure.h"
#include "tools/bench/report.h"
#include "tools/cli/commands.h"
#include "tools/cli/files.h"

static const char *const usual_fields[] = {"babybear", "goldilocks", "bn254", NULL};

// Built-in shapes are sized so that a CPU gets through them too.
static unsigned usual_log_length(const named_field *field) { return field->info.element_bytes <= 8 ? 20 : 16; }

static zkpoly_status add_check_shapes(const named_field *field, const char *name, shape_list *shapes,
                                      zkpoly_error *error) {
  unsigned log_length = usual_log_length(field);
  if (!field->on_circle) log_length = (unsigned)smaller(log_length, field->info.two_adicity - 1);
  char table[2048];
  (void)snprintf(table, sizeof table,
                 SHAPE_HEADER
                 "\nntt,%1$.256s,nr,contiguous,%2$u,10\n"
                 "intt,%1$.256s,rn,contiguous,%2$u,10\n"
                 "lde2,%1$.256s,nr,interleaved,%2$u,10\n"
                 "eval,%1$.256s,nn,contiguous,20,10,7\n",
                 name, log_length);
  return shapes_parse("the field's checks", table, shapes, error);
}

static zkpoly_status add_bench_shapes(const named_field *field, const char *name, shape_list *shapes,
                                      zkpoly_error *error) {
  char table[2048];
  (void)snprintf(table, sizeof table,
                 SHAPE_HEADER
                 "\ncopy,%1$s,nn,contiguous,%2$u,16\n"
                 "ntt,%1$s,nr,contiguous,12,256\n"
                 "ntt,%1$s,nr,contiguous,20,1\n"
                 "ntt,%1$s,nr,contiguous,%2$u,16\n"
                 "ntt,%1$s,nn,interleaved,%2$u,16\n"
                 "coset_intt,%1$s,rn,contiguous,%2$u,16\n"
                 "lde2,%1$s,nr,interleaved,%2$u,16\n"
                 "eval,%1$s,nn,contiguous,%2$u,10,7\n"
                 "open,%1$s,rr,interleaved,%2$u,16,2\n",
                 name, usual_log_length(field));
  return shapes_parse("the default shapes", table, shapes, error);
}

static zkpoly_status list_built_in(const zkpoly_api *api, const options *given, shape_list *shapes,
                                   zkpoly_error *error) {
  const char *const chosen[] = {given->field, NULL};
  for (const char *const *name = given->field ? chosen : usual_fields; *name; name++) {
    named_field field;
    zkpoly_status status = open_field(api, *name, ZKPOLY_FORM_PLAIN, 1, &field, error);
    api->field_destroy(field.handle);
    TRY(status);
    TRY((given->verb == VERB_CHECK ? add_check_shapes : add_bench_shapes)(&field, *name, shapes, error));
  }
  return ZKPOLY_OK;
}

static zkpoly_status list_from_file(const char *path, shape_list *shapes, zkpoly_error *error) {
  char *table = NULL;
  zkpoly_status status = input_read_text(path, &table, error);
  if (status == ZKPOLY_OK) status = shapes_parse(path, table, shapes, error);
  free(table);
  return status;
}

static zkpoly_status apply_filters(const options *given, shape_list *shapes, zkpoly_error *error) {
  if (given->filter_count == 0) return ZKPOLY_OK;
  size_t kept = 0;
  for (size_t i = 0; i < shapes->count; i++) {
    shape_text text = shape_format(&shapes->items[i]);
    bool wanted = false;
    for (size_t j = 0; j < given->filter_count; j++) wanted |= strcasestr(text.line, given->filters[j]) != NULL;
    if (wanted) shapes->items[kept++] = shapes->items[i];
  }
  shapes->count = kept;
  if (kept) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_OPTION, "--filter \"%.120s\" matches no row; rows read " SHAPE_HEADER,
              given->filters[0]);
}

zkpoly_status command_bench(const session *host, const options *given, zkpoly_error *error) {
  shape_list shapes = {0};
  zkpoly_status status =
      given->shapes ? list_from_file(given->shapes, &shapes, error) : list_built_in(host->api, given, &shapes, error);
  if (status == ZKPOLY_OK) status = apply_filters(given, &shapes, error);
  if (status == ZKPOLY_OK) {
    measure_options method = {
        .runs = given->verb == VERB_CHECK ? 3 : given->runs,
        .space = given->space,
        .out_of_place = given->out_of_place,
        .verify = !given->no_verify,
    };
    status = report_shapes(host, &shapes, method, given->csv, error);
  }
  free(shapes.items);
  return status;
}
