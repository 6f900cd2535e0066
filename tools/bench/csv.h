// Splits RFC 4180 text into records, in place.
#ifndef ZKPOLY_TOOLS_BENCH_CSV_H
#define ZKPOLY_TOOLS_BENCH_CSV_H

#include <stdbool.h>
#include <stddef.h>

#include "plugin/zkpoly.h"

#define CSV_MAX_CELLS 1024

typedef struct csv_reader {
  char *next;
  char separator;
  size_t lines_read;
} csv_reader;

typedef struct csv_record {
  size_t line;
  size_t count;
  char *cells[CSV_MAX_CELLS]; // unquoted, with no blanks at either end
} csv_record;

// Reads the next record; call it while *reader->next. Sets record->line even when it fails.
zkpoly_status csv_read(csv_reader *reader, csv_record *record, zkpoly_error *error);

#endif
