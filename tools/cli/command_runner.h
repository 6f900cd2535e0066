// Lets a cmocka test run the command as a user would, in an empty folder. ZKPOLY_COMMAND is the command's path.
#ifndef ZKPOLY_TOOLS_CLI_COMMAND_RUNNER_H
#define ZKPOLY_TOOLS_CLI_COMMAND_RUNNER_H

#include <stddef.h>

typedef struct outcome {
  int status;
  char out[16384], err[4096];
} outcome;

// A test's set-up and tear-down.
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define COMMAND_TEST(function) cmocka_unit_test_setup_teardown(function, enter_scratch_folder, leave_scratch_folder)

// Runs the command with these space-separated arguments, and fails the test unless it exits with `status`.
// The result lasts until the next call.
const outcome *run_command(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

void assert_contains(const char *text, const char *part);
void write_file(const char *name, const void *data, size_t bytes);
void assert_file_equal(const char *name, const void *data, size_t bytes);
size_t count_files(void);

#endif
