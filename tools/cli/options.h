// The command line, parsed.
#ifndef ZKPOLY_TOOLS_CLI_OPTIONS_H
#define ZKPOLY_TOOLS_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "plugin/zkpoly.h"

#define OPTIONS_MAX_FILTERS 64

typedef enum verb { VERB_INFO, VERB_CHECK, VERB_BENCH, VERB_NTT, VERB_LDE, VERB_EVAL, VERB_NONE } verb;

typedef struct options {
  verb verb;
  bool help;
  uint32_t backend;
  uint64_t threads, budget;
  int32_t devices[ZKPOLY_MAX_DEVICES];
  uint64_t device_count;

  const char *field; // a name, or a modulus in digits
  uint64_t batch;
  uint32_t layout, orders;
  const char *root, *shift;
  bool verify, inverse, from_values;
  uint64_t blowup, extension;
  const char *points, *input, *output;

  const char *shapes;
  const char *filters[OPTIONS_MAX_FILTERS];
  size_t filter_count;
  uint32_t space;
  uint64_t runs;
  bool csv, no_verify, out_of_place;
} options;

zkpoly_status options_parse(int count, char **arguments, options *parsed, zkpoly_error *error);
// For VERB_NONE, lists the verbs.
void options_print_help(verb chosen);

#endif
