// The command's arguments and files. An input is a line of arguments, and then what every file that they name holds.
// A call either fails with a message and leaves OUT as it was, or gives a result that verifies.
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bits.h"
#include "tools/bench/shape.h"
#include "tools/cli/commands.h"
#include "tools/cli/files.h"

enum { MOST_ARGUMENTS = 80, LARGEST_QUICK_BLOWUP = 64, OLD_OUTPUT_BYTES = 3 };

static void write_file(const char *path, const void *data, size_t bytes) {
  FILE *file = fopen(path, "w");
  if (!file || fwrite(data, 1, bytes, file) != bytes || fclose(file) != 0) abort();
}

static bool succeeded(zkpoly_status status, const zkpoly_error *error) {
  if (status == ZKPOLY_OK) return true;
  if (error->message[0] && (status <= ZKPOLY_UNSUPPORTED || status == ZKPOLY_OUT_OF_MEMORY)) return false;
  (void)fprintf(stderr, "status %d: %s\n", status, error->message);
  abort();
}

static void read_shapes(const char *path) {
  zkpoly_error error = {""};
  shape_list shapes = {0};
  char *table = NULL;
  if (succeeded(input_read_text(path, &table, &error), &error) &&
      succeeded(shapes_parse(path, table, &shapes, &error), &error)) {
    for (size_t i = 0; i < shapes.count; i++) {
      if (!shape_format(&shapes.items[i]).line[0]) abort();
    }
  }
  free(shapes.items);
  free(table);
}

// Whatever paths the arguments give, only the files of this folder are read or written.
static void compute(options *given) {
  zkpoly_error error = {""};
  session host = {.api = zkpoly_get_api(ZKPOLY_API_VERSION)};
  zkpoly_context_desc desc = {
      .size = sizeof desc, .flags = ZKPOLY_CONTEXT_VERIFY, .backend = ZKPOLY_BACKEND_CPU, .threads = 1};
  given->input = "input";
  given->output = "output";
  if (given->points) given->points = "input";
  if (is_power_of_two(given->blowup) && given->blowup >> ZKPOLY_MAX_LOG_LENGTH == 0) {
    given->blowup = smaller(given->blowup, LARGEST_QUICK_BLOWUP);
  }
  write_file(given->output, "old", OLD_OUTPUT_BYTES);
  if (host.api->context_create(&desc, &host.context, NULL) != ZKPOLY_OK) abort();
  const bool computed = succeeded(command_compute(&host, given, &error), &error);
  host.api->context_destroy(host.context);
  struct stat after;
  if (stat(given->output, &after) != 0 || computed == (after.st_size == OLD_OUTPUT_BYTES)) abort();
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
  const uint8_t *line_end = memchr(data, '\n', bytes);
  const size_t line_bytes = line_end ? (size_t)(line_end + 1 - data) : bytes;
  char *line = strndup((const char *)data, line_bytes), *arguments[MOST_ARGUMENTS + 1] = {"zkpoly"};
  int count = 1;
  for (char *word = strtok(line, " \n"); word && count < MOST_ARGUMENTS; word = strtok(NULL, " \n")) {
    arguments[count++] = word;
  }
  options given;
  zkpoly_error error = {""};
  optind = 0;
  if (succeeded(options_parse(count, arguments, &given, &error), &error) && !given.help) {
    const char *scratch = getenv("TEST_TMPDIR");
    char *origin = getcwd(NULL, 0);
    if (!origin || !scratch || chdir(scratch) != 0) abort();
    write_file("input", data + line_bytes, bytes - line_bytes);
    if (given.shapes) read_shapes("input");
    if (given.input) compute(&given);
    if (chdir(origin) != 0) abort();
    free(origin);
  }
  free(line);
  return 0;
}
