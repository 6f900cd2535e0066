#include "tools/bench/csv.h"

#include <ctype.h>
#include <string.h>

#include "support/failure.h"

static char *trim(char *start, char *end) {
  while (start < end && isspace((unsigned char)*start)) start++;
  while (end > start && isspace((unsigned char)end[-1])) end--;
  *end = '\0';
  return start;
}

// Moves the text between the quotes at reader->next to *end, and advances both.
static zkpoly_status unquote(csv_reader *reader, char **end, zkpoly_error *error) {
  for (char *at = reader->next + 1; *at; at++) {
    if (at[0] == '"' && at[1] != '"') {
      reader->next = at + 1;
      return ZKPOLY_OK;
    }
    if (*at == '"') at++;
    reader->lines_read += *at == '\n';
    *(*end)++ = *at;
  }
  return FAIL(error, ZKPOLY_BAD_OPTION, "a quote is never closed");
}

zkpoly_status csv_read(csv_reader *reader, csv_record *record, zkpoly_error *error) {
  record->line = ++reader->lines_read;
  for (record->count = 0; record->count < CSV_MAX_CELLS;) {
    char *start = reader->next, *end = start;
    reader->next += strspn(reader->next, " ");
    if (*reader->next == '"') TRY(unquote(reader, &end, error));
    while (*reader->next != reader->separator && !strchr("\r\n", *reader->next)) *end++ = *reader->next++;

    char terminator = *reader->next;
    if (terminator) reader->next++;
    if (terminator == '\r' && *reader->next == '\n') reader->next++;
    record->cells[record->count++] = trim(start, end);
    if (terminator != reader->separator) return ZKPOLY_OK;
  }
  return FAIL(error, ZKPOLY_BAD_SIZE, "it has more than %d cells", CSV_MAX_CELLS);
}
