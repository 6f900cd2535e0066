#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zkpoly_loader.h>

#include "support/failure.h"
#include "tools/cli/commands.h"

enum { EXIT_WRONG_CALL = 2 };

// `bazel run` starts a program in its runfiles, and names the folder that the user's paths are relative to.
static zkpoly_status leave_runfiles(zkpoly_error *error) {
  const char *origin = getenv("BUILD_WORKING_DIRECTORY");
  char here[PATH_MAX];
  if (!origin || !getcwd(here, sizeof here) || !strstr(here, "/zkpoly.runfiles/")) return ZKPOLY_OK;
  if (chdir(origin) == 0) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_SYSTEM_ERROR, "cannot enter %s: %s", origin, strerror(errno));
}

static zkpoly_status run_verb(session *host, const options *given, zkpoly_error *error) {
  TRY(host->api->context_info(host->context, &host->info, error));
  if (given->verb == VERB_INFO) return command_info(host, error);
  return given->input ? command_compute(host, given, error) : command_bench(host, given, error);
}

static zkpoly_status run(const options *given, zkpoly_error *error) {
  TRY(leave_runfiles(error));
  session host = {.api = zkpoly_load(error), .info.size = sizeof host.info};
  if (!host.api) return ZKPOLY_SYSTEM_ERROR;

  // A benchmark verifies outside its timed runs.
  if (!given->input) unsetenv("ZKPOLY_VERIFY");
  zkpoly_context_desc desc = {
      .size = sizeof desc,
      .flags = ZKPOLY_CONTEXT_ENVIRONMENT | (given->verify ? ZKPOLY_CONTEXT_VERIFY : 0),
      .backend = given->backend,
      .threads = (uint32_t)given->threads,
      .devices = given->device_count ? given->devices : NULL,
      .device_count = given->device_count,
      .memory_budget = given->budget,
  };
  TRY(host.api->context_create(&desc, &host.context, error));
  zkpoly_status status = run_verb(&host, given, error);
  host.api->context_destroy(host.context);
  return status;
}

int main(int count, char **arguments) {
  options given;
  zkpoly_error error;
  if (options_parse(count, arguments, &given, &error) != ZKPOLY_OK) {
    (void)fprintf(stderr, "zkpoly: %s\nTry `zkpoly %s%s--help`.\n", error.message,
                  given.verb == VERB_NONE ? "" : arguments[1], given.verb == VERB_NONE ? "" : " ");
    return EXIT_WRONG_CALL;
  }
  zkpoly_status status = ZKPOLY_OK;
  if (given.help) {
    options_print_help(given.verb);
  } else {
    status = run(&given, &error);
  }
  if ((fflush(stdout) != 0 || ferror(stdout)) && status == ZKPOLY_OK) {
    status = FAIL(&error, ZKPOLY_SYSTEM_ERROR, "cannot write to standard output");
  }
  if (status == ZKPOLY_OK) return EXIT_SUCCESS;
  (void)fprintf(stderr, "zkpoly: %s\n", error.message);
  // The statuses up to this one all blame an argument.
  return status <= ZKPOLY_UNSUPPORTED ? EXIT_WRONG_CALL : EXIT_FAILURE;
}
