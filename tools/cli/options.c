#include "tools/cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/failure.h"
#include "tools/bench/measure.h"
#include "tools/common/text.h"

static const char *const verb_names[] = {"info", "check", "bench", "ntt", "lde", "eval", NULL};

static const struct {
  const char *operands, *summary;
} verb_help[] = {
    {"", "list the backends, devices and fields, and say why a GPU is unusable"},
    {"", "time transforms and evaluation on random data, and verify them with GMP"},
    {"", "time and verify a table of shapes"},
    {" --field NAME IN OUT", "transform coefficients to values, or back"},
    {" --field NAME --blowup K IN OUT", "extend values on a subgroup to a larger coset"},
    {" --field NAME --points FILE IN OUT", "evaluate polynomials at points"},
};

enum {
  FOR_CHECK = 1 << VERB_CHECK,
  FOR_BENCH = 1 << VERB_BENCH,
  FOR_NTT = 1 << VERB_NTT,
  FOR_LDE = 1 << VERB_LDE,
  FOR_EVAL = 1 << VERB_EVAL,
  FOR_DATA = FOR_NTT | FOR_LDE | FOR_EVAL,
  FOR_ALL = (1 << VERB_NONE) - 1,
};

// An option sets the member of its kind: a flag, a text, a count from 1 to `most`, or the index of a choice.
// Any other has a function to read it.
typedef struct option_spec {
  const char *name, *value;
  unsigned verbs;
  const char *help;
  bool *flag;
  const char **text;
  uint64_t *count, most;
  uint32_t *choice;
  const char *const *choices;
  zkpoly_status (*read)(const char *value, options *parsed, zkpoly_error *error);
} option_spec;

enum { MAX_OPTIONS = 32, FIRST_OPTION_CODE = 256 };

typedef struct option_table {
  option_spec specs[MAX_OPTIONS]; // ends with a null name
} option_table;

static zkpoly_status read_devices(const char *value, options *parsed, zkpoly_error *error) {
  parsed->device_count = 0;
  for (const char *next = value;;) {
    char *end = NULL;
    unsigned long long number = strtoull(next, &end, 10);
    if (!isdigit((unsigned char)*next) || (*end && *end != ',') || number > INT32_MAX ||
        parsed->device_count == ZKPOLY_MAX_DEVICES) {
      return FAIL(error, ZKPOLY_BAD_OPTION, "--devices is \"%.120s\"; it must be up to %d device numbers, such as 0,1",
                  value, ZKPOLY_MAX_DEVICES);
    }
    parsed->devices[parsed->device_count++] = (int32_t)number;
    if (!*end) return ZKPOLY_OK;
    next = end + 1;
  }
}

static zkpoly_status read_budget(const char *value, options *parsed, zkpoly_error *error) {
  static const char *const units[] = {"", "K", "KiB", "M", "MiB", "G", "GiB"};
  char *unit = NULL;
  uint64_t number = strtoull(value, &unit, 10);
  for (unsigned i = 0; i < sizeof units / sizeof *units; i++) {
    unsigned shift = 10 * ((i + 1) / 2);
    if (!isdigit((unsigned char)*value) || strcasecmp(unit, units[i]) != 0) continue;
    if (!number || number > (uint64_t)INT64_MAX >> shift) break;
    parsed->budget = number << shift;
    return ZKPOLY_OK;
  }
  return FAIL(error, ZKPOLY_BAD_OPTION,
              "--budget is \"%.120s\"; it must be a whole number of bytes, KiB, MiB or GiB, from 1 byte to below 2^63",
              value);
}

static option_table describe_options(options *o) {
  return (option_table){{
      {"--field", "NAME", FOR_DATA | FOR_CHECK, "a field that `zkpoly info` lists", .text = &o->field},
      {"--modulus", "P", FOR_DATA | FOR_CHECK, "a prime, in place of --field", .text = &o->field},
      {"--inverse", NULL, FOR_NTT, "from values to coefficients", .flag = &o->inverse},
      {"--blowup", "K", FOR_LDE, "how many times larger the coset is: a power of two", .count = &o->blowup,
       .most = (uint64_t)1 << ZKPOLY_MAX_LOG_LENGTH},
      {"--points", "FILE", FOR_EVAL, "the points, in the same format as IN", .text = &o->points},
      {"--from-values", NULL, FOR_EVAL, "IN is what ntt outputs with the same options", .flag = &o->from_values},
      {"--extension", "D", FOR_EVAL, "points and results are D elements each (default 1)", .count = &o->extension,
       .most = ZKPOLY_MAX_DEGREE},
      {"--batch", "B", FOR_DATA, "how many polynomials IN holds (default 1)", .count = &o->batch, .most = UINT32_MAX},
      {"--layout", "LAYOUT", FOR_DATA, "contiguous (default), or interleaved: one polynomial a column",
       .choice = &o->layout, .choices = layout_names},
      {"--order", "nn|nr|rn|rr", FOR_DATA, "input's, then output's: natural or bit-reversed (default nn)",
       .choice = &o->orders, .choices = order_names},
      {"--root", "W", FOR_DATA, "the root of unity, or X,Y for mersenne31's circle (default: Plonky3's)",
       .text = &o->root},
      {"--shift", "G", FOR_DATA, "the coset's shift (default 1)", .text = &o->shift},
      {"--verify", NULL, FOR_DATA, "check the result with GMP before writing it", .flag = &o->verify},
      {"--shapes", "FILE.csv", FOR_BENCH, "the columns " SHAPE_HEADER, .text = &o->shapes},
      {"--filter", "TEXT", FOR_BENCH, "only rows that contain TEXT, such as babybear,nr; may be repeated",
       .text = &o->filters[o->filter_count]},
      {"--csv", NULL, FOR_BENCH, "print the shape's columns and ms as CSV", .flag = &o->csv},
      {"--memory", "SPACE", FOR_BENCH | FOR_CHECK, "where the data is: device (default), pinned or host",
       .choice = &o->space, .choices = space_names},
      {"--runs", "N", FOR_BENCH, "report the median of N runs (default 15)", .count = &o->runs,
       .most = MEASURE_MAX_RUNS},
      {"--out-of-place", NULL, FOR_BENCH, "never write the output over the input", .flag = &o->out_of_place},
      {"--no-verify", NULL, FOR_BENCH, "do not check the results", .flag = &o->no_verify},
      {"--backend", "NAME", FOR_ALL, "auto (default), cpu or cuda", .choice = &o->backend, .choices = backend_names},
      {"--devices", "LIST", FOR_ALL, "the GPUs that share host data, such as 0,1 (default 0)", .read = read_devices},
      {"--budget", "SIZE", FOR_ALL, "the most memory for staging on each GPU, such as 2GiB (default: what is free)",
       .read = read_budget},
      {"--threads", "N", FOR_ALL, "the most host threads (default: every processor)", .count = &o->threads,
       .most = 4096},
      {"--help", NULL, FOR_ALL, "show this", .flag = &o->help},
  }};
}

static zkpoly_status set_option(const option_spec *spec, const char *value, options *parsed, zkpoly_error *error) {
  if (!(spec->verbs >> parsed->verb & 1)) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s has no option %s", verb_names[parsed->verb], spec->name);
  }
  if (spec->read) return spec->read(value, parsed, error);
  if (spec->count) return parse_count(spec->name, value, 1, spec->most, spec->count, error);
  if (spec->choice) return parse_choice(spec->name, value, spec->choices, spec->choice, error);
  if (spec->flag) {
    *spec->flag = true;
  } else if (spec->text == parsed->filters) {
    if (parsed->filter_count == OPTIONS_MAX_FILTERS) {
      return FAIL(error, ZKPOLY_BAD_OPTION, "--filter is given more than %d times", OPTIONS_MAX_FILTERS);
    }
    parsed->filters[parsed->filter_count++] = value;
  } else if (*spec->text) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s %.120s follows %.120s; give only one", spec->name, value, *spec->text);
  } else if (strcmp(spec->name, "--modulus") == 0 && !isdigit((unsigned char)value[0])) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "--modulus is \"%.120s\"; it must be a prime, decimal or 0x hex", value);
  } else {
    *spec->text = value;
  }
  return ZKPOLY_OK;
}

static zkpoly_status read_options(int count, char **arguments, options *parsed, zkpoly_error *error) {
  option_table table = describe_options(parsed);
  struct option known[MAX_OPTIONS] = {0};
  for (int i = 0; table.specs[i].name; i++) {
    const option_spec *spec = &table.specs[i];
    known[i] =
        (struct option){spec->name + 2, spec->value ? required_argument : no_argument, NULL, FIRST_OPTION_CODE + i};
  }
  for (int code = 0; (code = getopt_long(count, arguments, ":h", known, NULL)) != -1;) {
    if (code >= FIRST_OPTION_CODE) {
      TRY(set_option(&table.specs[code - FIRST_OPTION_CODE], optarg, parsed, error));
    } else if (code == 'h') {
      parsed->help = true;
    } else if (optopt >= FIRST_OPTION_CODE) {
      const option_spec *spec = &table.specs[optopt - FIRST_OPTION_CODE];
      return FAIL(error, ZKPOLY_BAD_OPTION, "%s takes %s", spec->name, spec->value ? "a value" : "no value");
    } else {
      const char letter[] = {'-', (char)optopt, '\0'};
      return FAIL(error, ZKPOLY_BAD_OPTION, "%s has no option %.120s", arguments[0],
                  optopt ? letter : arguments[optind - 1]);
    }
  }
  return ZKPOLY_OK;
}

static zkpoly_status read_operands(int count, char **operands, options *parsed, zkpoly_error *error) {
  const char *name = verb_names[parsed->verb];
  if (!(FOR_DATA >> parsed->verb & 1)) {
    return count ? FAIL(error, ZKPOLY_BAD_OPTION, "%s takes only options, not \"%.120s\"", name, operands[0])
                 : ZKPOLY_OK;
  }
  if (count != 2) return FAIL(error, ZKPOLY_BAD_OPTION, "%s takes two files, IN and OUT, not %d", name, count);
  parsed->input = operands[0];
  parsed->output = operands[1];
  if (!parsed->field) return FAIL(error, ZKPOLY_BAD_OPTION, "%s needs --field NAME or --modulus P", name);
  if (parsed->verb == VERB_LDE && !parsed->blowup) return FAIL(error, ZKPOLY_BAD_OPTION, "lde needs --blowup K");
  if (parsed->verb != VERB_EVAL) return ZKPOLY_OK;
  if (!parsed->points) return FAIL(error, ZKPOLY_BAD_OPTION, "eval needs --points FILE");
  if ((parsed->root || parsed->shift) && !parsed->from_values) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "eval uses --root and --shift only with --from-values");
  }
  return ZKPOLY_OK;
}

zkpoly_status options_parse(int count, char **arguments, options *parsed, zkpoly_error *error) {
  *parsed = (options){.verb = VERB_NONE, .batch = 1, .extension = 1, .space = ZKPOLY_SPACE_DEVICE, .runs = 15};
  const char *first = count > 1 ? arguments[1] : "";
  parsed->help = strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0;
  if (parsed->help) return ZKPOLY_OK;

  uint32_t index = 0;
  TRY(parse_choice("the first argument", first, verb_names, &index, error));
  parsed->verb = (verb)index;
  TRY(read_options(count - 1, arguments + 1, parsed, error));
  return parsed->help ? ZKPOLY_OK : read_operands(count - 1 - optind, arguments + 1 + optind, parsed, error);
}

void options_print_help(verb chosen) {
  if (chosen == VERB_NONE) {
    puts("usage: zkpoly COMMAND [OPTION]...\n");
    for (int i = 0; i < VERB_NONE; i++) printf("  %-6s %s\n", verb_names[i], verb_help[i].summary);
    puts("\n`zkpoly COMMAND --help` lists a command's options.");
    return;
  }
  printf("usage: zkpoly %s [OPTION]...%s\n%s\n\n", verb_names[chosen], verb_help[chosen].operands,
         verb_help[chosen].summary);
  options unused = {0};
  option_table table = describe_options(&unused);
  for (const option_spec *spec = table.specs; spec->name; spec++) {
    if (!(spec->verbs >> chosen & 1)) continue;
    printf("  %s %-*s %s\n", spec->name, 19 - (int)strlen(spec->name), spec->value ? spec->value : "", spec->help);
  }
  if (FOR_DATA >> chosen & 1) puts("\nFiles hold raw little-endian elements below p. Numbers are decimal or 0x hex.");
}
