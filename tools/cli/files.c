#include "tools/cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/failure.h"

enum { MAX_TEXT_BYTES = 16 << 20 };

static zkpoly_status cannot_read(const char *path, zkpoly_error *error) {
  return FAIL(error, ZKPOLY_BAD_OPTION, "cannot read %s: %s", path, strerror(errno));
}

static zkpoly_status cannot_write(const output_file *file, zkpoly_error *error) {
  return FAIL(error, ZKPOLY_SYSTEM_ERROR, "cannot write %s: %s", file->path, strerror(errno));
}

zkpoly_status input_map(const char *path, zkpoly_buffer *contents, zkpoly_error *error) {
  struct stat about;
  if (stat(path, &about) != 0) return cannot_read(path, error);
  if (!S_ISREG(about.st_mode)) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s is not a regular file, whose size would give the length", path);
  }
  if (about.st_size == 0) return ZKPOLY_OK;
  int descriptor = open(path, O_RDONLY);
  if (descriptor < 0) return cannot_read(path, error);
  void *data = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  zkpoly_status status = data == MAP_FAILED ? cannot_read(path, error) : ZKPOLY_OK;
  close(descriptor);
  if (status == ZKPOLY_OK) *contents = (zkpoly_buffer){.data = data, .bytes = (uint64_t)about.st_size};
  return status;
}

void input_unmap(zkpoly_buffer *contents) {
  if (contents->data) munmap(contents->data, contents->bytes);
}

zkpoly_status input_read_text(const char *path, char **text, zkpoly_error *error) {
  *text = calloc(MAX_TEXT_BYTES + 2, 1);
  if (!*text) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no memory to read %s", path);
  FILE *stream = fopen(path, "r");
  if (!stream) return cannot_read(path, error);
  size_t length = fread(*text, 1, MAX_TEXT_BYTES + 1, stream);
  zkpoly_status status = ferror(stream) ? cannot_read(path, error) : ZKPOLY_OK;
  (void)fclose(stream);
  TRY(status);
  if (strlen(*text) < length) return FAIL(error, ZKPOLY_BAD_OPTION, "%s is not UTF-8 text; save it as UTF-8 CSV", path);
  if (length > MAX_TEXT_BYTES) return FAIL(error, ZKPOLY_BAD_SIZE, "%s is over %d bytes", path, MAX_TEXT_BYTES);
  return ZKPOLY_OK;
}

// Global, so that a signal can remove it.
static char temporary_path[PATH_MAX];

static void remove_temporary_and_die(int number) {
  unlink(temporary_path);
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

static void remove_temporary_on_signals(void) {
  static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    // One that the parent ignores, as nohup does, stays ignored.
    if (signal(numbers[i], remove_temporary_and_die) == SIG_IGN) (void)signal(numbers[i], SIG_IGN);
  }
}

static bool is_standard_output(const struct stat *about) {
  struct stat standard;
  return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == about->st_dev && standard.st_ino == about->st_ino;
}

static mode_t new_file_mode(void) {
  mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

// Beside the target, since a rename cannot cross file systems.
static FILE *create_temporary(const char *target, mode_t mode) {
  const char *slash = strrchr(target, '/');
  (void)snprintf(temporary_path, sizeof temporary_path, "%.*s.zkpoly-XXXXXX", slash ? (int)(slash + 1 - target) : 0,
                 target);
  remove_temporary_on_signals();
  int descriptor = mkstemp(temporary_path);
  if (descriptor < 0) temporary_path[0] = '\0';
  return descriptor >= 0 && fchmod(descriptor, mode) == 0 ? fdopen(descriptor, "w") : NULL;
}

zkpoly_status output_open(const char *path, output_file *file, zkpoly_error *error) {
  *file = (output_file){.path = path};
  struct stat about;
  bool exists = stat(path, &about) == 0;
  if (exists ? access(path, W_OK) != 0 : errno != ENOENT) return cannot_write(file, error);

  if (exists && (!S_ISREG(about.st_mode) || is_standard_output(&about))) {
    file->stream = fopen(path, "a");
  } else {
    // A symbolic link keeps pointing at the file, which keeps its permissions.
    file->target = exists ? realpath(path, NULL) : strdup(path);
    if (!file->target) return cannot_write(file, error);
    file->stream = create_temporary(file->target, exists ? about.st_mode & ACCESSPERMS : new_file_mode());
  }
  return file->stream ? ZKPOLY_OK : cannot_write(file, error);
}

zkpoly_status output_commit(output_file *file, zkpoly_buffer contents, zkpoly_error *error) {
  if (contents.bytes && fwrite(contents.data, contents.bytes, 1, file->stream) != 1) return cannot_write(file, error);
  if (fflush(file->stream) != 0) return cannot_write(file, error);
  if (!file->target) return ZKPOLY_OK;
  if (fsync(fileno(file->stream)) != 0 || rename(temporary_path, file->target) != 0) return cannot_write(file, error);
  temporary_path[0] = '\0';
  return ZKPOLY_OK;
}

void output_close(output_file *file) {
  if (file->stream) (void)fclose(file->stream);
  if (temporary_path[0]) unlink(temporary_path);
  free(file->target);
}
