#include "tools/cli/command_runner.h"

#include <cmocka.h>
#include <dirent.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64 };

static char scratch[PATH_MAX], origin[PATH_MAX], command[PATH_MAX];

// The tests' paths are relative to the folder that they start in.
static void make_absolute(const char *variable) {
  const char *path = getenv(variable);
  char absolute[PATH_MAX];
  if (path && realpath(path, absolute)) setenv(variable, absolute, 1);
}

int enter_scratch_folder(void **state) {
  (void)state;
  make_absolute("LD_LIBRARY_PATH");
  make_absolute("ZKPOLY_LIBRARY");
  make_absolute("ZKPOLY_IDLE_LIBRARY");
  const char *path = getenv("ZKPOLY_COMMAND"), *parent = getenv("TEST_TMPDIR");
  (void)snprintf(scratch, sizeof scratch, "%s/zkpoly-XXXXXX", parent ? parent : P_tmpdir);
  return path && realpath(path, command) && getcwd(origin, sizeof origin) && mkdtemp(scratch) ? chdir(scratch) : -1;
}

static size_t visit_files(int (*visit)(const char *name)) {
  DIR *folder = opendir(".");
  if (!folder) return 0;
  size_t count = 0;
  for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    if (visit) visit(entry->d_name);
    count++;
  }
  closedir(folder);
  return count;
}

size_t count_files(void) { return visit_files(NULL); }

int leave_scratch_folder(void **state) {
  (void)state;
  visit_files(unlink);
  return chdir(origin) == 0 ? rmdir(scratch) : -1;
}

static void collect(int descriptor, char *text, size_t bytes) {
  memset(text, 0, bytes);
  assert_true(pread(descriptor, text, bytes - 1, 0) >= 0);
  close(descriptor);
}

const outcome *run_command(int status, const char *format, ...) {
  char line[2048];
  va_list values;
  va_start(values, format);
  (void)vsnprintf(line, sizeof line, format, values);
  va_end(values);
  char words[sizeof line], *rest = NULL, *arguments[MAX_ARGUMENTS] = {command};
  memcpy(words, line, sizeof line);
  for (int i = 1; i < MAX_ARGUMENTS - 1; i++) arguments[i] = strtok_r(i == 1 ? words : NULL, " ", &rest);

  int out = memfd_create("out", 0), err = memfd_create("err", 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  pid_t child = 0;
  assert_int_equal(posix_spawn(&child, command, &actions, NULL, arguments, environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  int ending = 0;
  assert_int_equal(waitpid(child, &ending, 0), child);

  static outcome result;
  result.status = WIFEXITED(ending) ? WEXITSTATUS(ending) : -WTERMSIG(ending);
  collect(out, result.out, sizeof result.out);
  collect(err, result.err, sizeof result.err);
  if (result.status != status) {
    fail_msg("zkpoly %s: status %d, not %d\n%s%s", line, result.status, status, result.out, result.err);
  }
  return &result;
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("\"%s\" is not in:\n%s", part, text);
}

void write_file(const char *name, const void *data, size_t bytes) {
  FILE *file = fopen(name, "w");
  assert_non_null(file);
  size_t written = fwrite(data, 1, bytes, file);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(written, bytes);
}

void assert_file_equal(const char *name, const void *data, size_t bytes) {
  static char contents[1 << 16];
  FILE *file = fopen(name, "r");
  assert_non_null(file);
  size_t length = fread(contents, 1, sizeof contents, file);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(length, bytes);
  assert_memory_equal(contents, data, bytes);
}
