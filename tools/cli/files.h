// Reading and writing the user's files.
#ifndef ZKPOLY_TOOLS_CLI_FILES_H
#define ZKPOLY_TOOLS_CLI_FILES_H

#include <stdio.h>

#include "plugin/zkpoly.h"

// Maps a regular file without reading it.
zkpoly_status input_map(const char *path, zkpoly_buffer *contents, zkpoly_error *error);
void input_unmap(zkpoly_buffer *contents);

// The caller frees *text, even after a failure.
zkpoly_status input_read_text(const char *path, char **text, zkpoly_error *error);

// A file that takes its new contents all at once, or keeps its old ones. Only one may be open.
typedef struct output_file {
  const char *path;
  char *target; // what the temporary file replaces; null for a pipe or a device, which is written directly
  FILE *stream;
} output_file;

// Close it even after a failure.
zkpoly_status output_open(const char *path, output_file *file, zkpoly_error *error);
zkpoly_status output_commit(output_file *file, zkpoly_buffer contents, zkpoly_error *error);
void output_close(output_file *file);

#endif
