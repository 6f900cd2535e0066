#include "tools/bench/shape.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/failure.h"
#include "tools/bench/csv.h"
#include "tools/common/text.h"

static const bench_operation operations[] = {
    {"ntt", ZKPOLY_OP_NTT, .inputs = 1, .in_place = true},
    {"intt", ZKPOLY_OP_INTT, .inputs = 1, .in_place = true},
    {"coset_ntt", ZKPOLY_OP_NTT, .inputs = 1, .in_place = true, .shifted = true},
    {"coset_intt", ZKPOLY_OP_INTT, .inputs = 1, .in_place = true, .shifted = true},
    {"ldeK", ZKPOLY_OP_EXTEND, .inputs = 1, .shifted = true, .from_values = true},
    {"eval", ZKPOLY_OP_EVALUATE, .inputs = 1},
    {"open", ZKPOLY_OP_EVALUATE, .inputs = 1, .shifted = true, .from_values = true, .extension = true},
    {"quotient", ZKPOLY_OP_QUOTIENT, .inputs = 1, .shifted = true, .extension = true},
    {"copy", ZKPOLY_OP_REORDER, .inputs = 1, .plain_copy = true},
    {"add", ZKPOLY_OP_ADD, .inputs = 2, .in_place = true},
    {"mul", ZKPOLY_OP_MULTIPLY, .inputs = 2, .in_place = true},
    {"mulsub", ZKPOLY_OP_MULTIPLY_SUBTRACT, .inputs = 3, .in_place = true, .scaled = true},
    {"scale", ZKPOLY_OP_SCALE, .inputs = 1, .in_place = true, .shifted = true, .scaled = true},
    {"invert", ZKPOLY_OP_INVERT, .inputs = 1, .in_place = true},
    {"reorder", ZKPOLY_OP_REORDER, .inputs = 1},
    {"transpose", ZKPOLY_OP_REORDER, .inputs = 1, .transposes = true},
};
enum { OPERATION_COUNT = sizeof operations / sizeof *operations };

// Every column before PEER_MS is required.
enum { OP, FIELD, ORDER, LAYOUT, LOG_N, BATCH, POINTS, PEER_MS, COLUMN_COUNT };
static const char *const column_names[] = {"op", "field", "order", "layout", "log_n", "batch", "points", "peer_ms"};

typedef struct header {
  size_t width;
  size_t position[COLUMN_COUNT]; // SIZE_MAX if absent
} header;

// Names match in any letter case, and with a space or - for _.
static char *respell(char *name) {
  for (char *at = name; *at; at++) *at = (char)(strchr(" -", *at) ? '_' : tolower((unsigned char)*at));
  return name;
}

static zkpoly_status copy_name(const char *label, const char *text, char *name, size_t bytes, zkpoly_error *error) {
  (void)snprintf(name, bytes, "%s", text);
  size_t length = strspn(respell(name), "abcdefghijklmnopqrstuvwxyz0123456789_");
  if (length > 0 && length == strlen(text)) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_OPTION, "%s is \"%.80s\"; it must be 1 to %zu letters, digits and _", label, text,
              bytes - 1);
}

// Data frames write a whole number as 4.0. More zeros could be thousands.
static const char *whole(char *number) {
  char *point = strchr(number, '.');
  if (point && strcmp(point, ".0") == 0) *point = '\0';
  return number;
}

static zkpoly_status parse_operation(const char *text, shape *row, zkpoly_error *error) {
  TRY(copy_name("op", text, row->op, sizeof row->op, error));
  const char *name = row->op;
  if (strncmp(name, "lde", 3) == 0) {
    TRY(parse_count("the K of ldeK", name + 3, 1, UINT32_MAX, &row->blowup, error));
    name = "ldeK";
  }
  const char *names[OPERATION_COUNT + 1] = {0};
  for (size_t i = 0; i < OPERATION_COUNT; i++) names[i] = operations[i].name;
  uint32_t index = 0;
  TRY(parse_choice("op", name, names, &index, error));
  row->kind = &operations[index];
  return ZKPOLY_OK;
}

static zkpoly_status parse_milliseconds(char *text, char separator, double *milliseconds, zkpoly_error *error) {
  if (!*text) return ZKPOLY_OK;
  // Spreadsheets separate cells with semicolons where the decimal mark is a comma.
  char *comma = separator == ';' ? strchr(text, ',') : NULL;
  if (comma) *comma = '.';
  char *end = NULL;
  *milliseconds = strtod(text, &end);
  if (comma) *comma = ',';
  if (!*end && isfinite(*milliseconds) && *milliseconds > 0) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_OPTION, "peer_ms is \"%.80s\"; it must be empty or a positive number such as 1.25",
              text);
}

static zkpoly_status parse_row(const header *columns, const csv_record *record, char separator, shape *row,
                               zkpoly_error *error) {
  for (size_t i = columns->width; i < record->count; i++) {
    if (*record->cells[i]) {
      return FAIL(error, ZKPOLY_BAD_OPTION, "it has %zu cells; the header has %zu", record->count, columns->width);
    }
  }
  char empty[] = "";
  char *cell[COLUMN_COUNT];
  for (int i = 0; i < COLUMN_COUNT; i++) {
    cell[i] = columns->position[i] < record->count ? record->cells[columns->position[i]] : empty;
  }
  *row = (shape){0};
  TRY(parse_operation(cell[OP], row, error));
  TRY(copy_name("field", cell[FIELD], row->field, sizeof row->field, error));
  TRY(parse_choice("order", cell[ORDER], order_names, &row->orders, error));
  TRY(parse_choice("layout", cell[LAYOUT], layout_names, &row->layout, error));
  TRY(parse_count("log_n", whole(cell[LOG_N]), 0, ZKPOLY_MAX_LOG_LENGTH, &row->log_length, error));
  TRY(parse_count("batch", whole(cell[BATCH]), 1, UINT32_MAX, &row->batch, error));
  bool uses_points = row->kind->operation == ZKPOLY_OP_EVALUATE;
  if (uses_points || *cell[POINTS])
    TRY(parse_count("points", whole(cell[POINTS]), uses_points, UINT32_MAX, &row->points, error));
  return parse_milliseconds(cell[PEER_MS], separator, &row->peer_ms, error);
}

static zkpoly_status parse_header(const csv_record *record, header *columns, zkpoly_error *error) {
  columns->width = record->count;
  for (int column = 0; column < COLUMN_COUNT; column++) {
    size_t *position = &columns->position[column];
    *position = SIZE_MAX;
    for (size_t i = 0; i < record->count; i++) {
      if (strcmp(respell(record->cells[i]), column_names[column]) != 0) continue;
      if (*position != SIZE_MAX)
        return FAIL(error, ZKPOLY_BAD_OPTION, "two columns are named %s", column_names[column]);
      *position = i;
    }
    if (*position == SIZE_MAX && column != PEER_MS) {
      return FAIL(error, ZKPOLY_BAD_OPTION, "no column is named %s; the first row must be a header with " SHAPE_HEADER,
                  column_names[column]);
    }
  }
  return ZKPOLY_OK;
}

static size_t count_filled(const csv_record *record) {
  size_t filled = 0;
  for (size_t i = 0; i < record->count; i++) filled += *record->cells[i] != '\0';
  return filled;
}

static zkpoly_status append(shape_list *shapes, const shape *row, zkpoly_error *error) {
  if (shapes->count == 0 || is_power_of_two(shapes->count)) {
    shape *items = reallocarray(shapes->items, larger(1, 2 * shapes->count), sizeof *items);
    if (!items) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no memory for %zu rows", shapes->count + 1);
    shapes->items = items;
  }
  shapes->items[shapes->count++] = *row;
  return ZKPOLY_OK;
}

static zkpoly_status parse_records(csv_reader *reader, csv_record *record, shape_list *shapes, zkpoly_error *error) {
  header columns = {0};
  while (*reader->next) {
    TRY(csv_read(reader, record, error));
    size_t filled = count_filled(record);
    bool title = filled == 1 && columns.width == 0;
    if (filled == 0 || title || *record->cells[0] == '#') continue;
    if (columns.width == 0) {
      TRY(parse_header(record, &columns, error));
      continue;
    }
    shape row;
    TRY(parse_row(&columns, record, reader->separator, &row, error));
    TRY(append(shapes, &row, error));
  }
  return ZKPOLY_OK;
}

// Every row has six or more separators, which outnumber what its cells may hold.
static char find_separator(const char *table) {
  size_t counts[UCHAR_MAX + 1] = {0};
  bool quoted = false;
  for (const char *at = table; *at; at++) {
    quoted ^= *at == '"';
    counts[(unsigned char)*at] += !quoted;
  }
  if (counts['\t'] > counts[','] && counts['\t'] > counts[';']) return '\t';
  if (counts[';'] > counts[',']) return ';';
  return ',';
}

zkpoly_status shapes_parse(const char *source, char *table, shape_list *shapes, zkpoly_error *error) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  if (strncmp(table, byte_order_mark, strlen(byte_order_mark)) == 0) table += strlen(byte_order_mark);
  csv_reader reader = {.next = table, .separator = find_separator(table)};
  csv_record record = {0};
  zkpoly_error cause;
  zkpoly_status status = parse_records(&reader, &record, shapes, &cause);
  if (status != ZKPOLY_OK) return FAIL(error, status, "%s, line %zu: %s", source, record.line, cause.message);
  if (shapes->count == 0)
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s has no rows under a header of " SHAPE_HEADER, source);
  return ZKPOLY_OK;
}

shape_text shape_format(const shape *row) {
  shape_text text;
  (void)snprintf(text.line, sizeof text.line, "%s,%s,%s,%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64, row->op, row->field,
                 order_names[row->orders], layout_names[row->layout], row->log_length, row->batch, row->points);
  return text;
}
