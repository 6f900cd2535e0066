#include "tools/bench/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zkpoly_loader.h>

#include "support/failure.h"
#include "tools/common/text.h"

enum { EXIT_WRONG_CALL = 2 };

static zkpoly_status read_call(int count, char **arguments, uint64_t *runs, shape_list *shapes, zkpoly_error *error) {
  if (count > 2 || isatty(STDIN_FILENO)) return FAIL(error, ZKPOLY_BAD_OPTION, "it reads the shapes from its input");
  if (count == 2) TRY(parse_count("RUNS", arguments[1], 1, MEASURE_MAX_RUNS, runs, error));
  char *table = NULL, empty[] = "";
  size_t capacity = 0;
  bool filled = getdelim(&table, &capacity, '\0', stdin) > 0;
  zkpoly_status status = shapes_parse("the input", filled ? table : empty, shapes, error);
  free(table);
  return status;
}

int program_main(int count, char **arguments, program_body body) {
  measure_options options = {.runs = 15, .space = ZKPOLY_SPACE_DEVICE};
  shape_list shapes = {0};
  zkpoly_error error;
  int exit_status = EXIT_SUCCESS;
  if (read_call(count, arguments, &options.runs, &shapes, &error) != ZKPOLY_OK) {
    (void)fprintf(stderr, "%s\nusage: %s [RUNS] <SHAPES.csv\n", error.message, arguments[0]);
    exit_status = EXIT_WRONG_CALL;
  } else if (body(&shapes, options, &error) != ZKPOLY_OK) {
    (void)fprintf(stderr, "%s\n", error.message);
    exit_status = EXIT_FAILURE;
  }
  free(shapes.items);
  return exit_status;
}

zkpoly_status open_gpu_session(session *host, zkpoly_error *error) {
  *host = (session){.api = zkpoly_load(error), .info = {.size = sizeof host->info, .backend = ZKPOLY_BACKEND_CUDA}};
  if (!host->api) return ZKPOLY_SYSTEM_ERROR;
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA};
  return host->api->context_create(&desc, &host->context, error);
}

zkpoly_status for_each_row(const session *host, const shape_list *shapes, measure_options options, row_body body,
                           const void *state, zkpoly_error *error) {
  stopwatch watch;
  zkpoly_status status = stopwatch_open(&watch, host, options, error);
  size_t failed = 0;
  for (size_t i = 0; status == ZKPOLY_OK && i < shapes->count; i++) {
    zkpoly_status outcome = body(&watch, &shapes->items[i], state, error);
    (void)fflush(stdout);
    if (outcome == ZKPOLY_OK) continue;
    failed++;
    (void)fprintf(stderr, "%s: %s\n", shape_format(&shapes->items[i]).line, error->message);
  }
  stopwatch_close(&watch);
  return failed ? FAIL(error, ZKPOLY_VERIFY_FAILED, "%zu of %zu rows failed", failed, shapes->count) : status;
}
