// Ethereum's EIP-4844 and EIP-7594 vectors, from the folder that ZKPOLY_KZG names. Its manifest.json lists each blob
// and its cells, then that blob's evaluations, with one member a line.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

enum { BLOB_BITS = 12, VALUE_BYTES = 32, MOST_POINTS = 64, LINE_BYTES = 256, ARRANGEMENTS = 4 };

static FILE *open_file(const char *name) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", getenv("ZKPOLY_KZG"), name);
  return fopen(path, "rb");
}

// The files hold big-endian values in bit-reversed order.
static bool read_values(const char *name, const batch *values) {
  FILE *file = open_file(name);
  if (!file) return false;
  uint8_t bytes[VALUE_BYTES];
  uint64_t position = 0;
  for (; position < values->rows && fread(bytes, sizeof bytes, 1, file) == 1; position++) {
    uint8_t *to = (uint8_t *)batch_at(values, reverse_bits(position, floor_log2(values->rows)), 0);
    for (unsigned k = 0; k < VALUE_BYTES; k++) to[k] = bytes[VALUE_BYTES - 1 - k];
  }
  (void)fclose(file);
  return position == values->rows;
}

static bool append_value(const char *text, batch *list) {
  mpz_t integer;
  bool valid =
      mpz_init_set_str(integer, text, 0) == 0 && mpz_size(integer) <= list->element_limbs && list->rows < MOST_POINTS;
  if (valid) mpz_export(batch_at(list, list->rows++, 0), NULL, -1, sizeof(mp_limb_t), 0, 0, integer);
  mpz_clear(integer);
  return valid;
}

// Fills both problems from the manifest's case of that number, and returns how many cases there are, or 0.
static uint64_t read_case(uint64_t wanted, const problem *extension, problem *evaluation) {
  FILE *manifest = open_file("manifest.json");
  if (!manifest) return 0;
  uint64_t cases = 0;
  bool valid = true;
  for (char line[LINE_BYTES], key[LINE_BYTES], text[LINE_BYTES]; valid && fgets(line, sizeof line, manifest);) {
    if (sscanf(line, " \"%255[^\"]\": \"%255[^\"]", key, text) != 2) continue;
    cases += strcmp(key, "blob") == 0;
    if (cases != wanted + 1) continue;
    if (strcmp(key, "blob") == 0) valid = read_values(text, &extension->operands[INPUT]);
    if (strcmp(key, "cells") == 0) valid = read_values(text, &extension->operands[OUTPUT]);
    if (strcmp(key, "z") == 0) valid = append_value(text, &evaluation->operands[POINTS]);
    if (strcmp(key, "y") == 0) valid = append_value(text, &evaluation->operands[OUTPUT]);
  }
  (void)fclose(manifest);
  return valid ? cases : 0;
}

// First in the order of the files, then in others.
static void check_vector(task *t, const problem *p) {
  arrangement reversed = arrangement_plain();
  reversed.of[INPUT].reversed = reversed.of[OUTPUT].reversed = true;
  for (unsigned turn = 0; turn < ARRANGEMENTS; turn++)
    check_arranged(t, p, turn ? arrangement_draw(&t->dice) : reversed);
}

static void kzg_task(task *t) {
  const specimen *s = specimen_called("bls12_381");
  const reference_field *f = &s->reference;
  recipe r = {.field = s, .flags = ZKPOLY_PLAN_FROM_VALUES, .length = 1 << BLOB_BITS, .batch = 1};
  for (uint64_t index = 0, cases = 1; index < cases; index++) {
    problem extension = {.recipe = r}, evaluation = {.recipe = r};
    extension.recipe.operation = ZKPOLY_OP_EXTEND;
    extension.recipe.blowup = 2;
    extension.operands[INPUT] = batch_create(f, r.length, 1, 1);
    extension.operands[OUTPUT] = batch_create(f, 2 * r.length, 1, 1);
    evaluation.recipe.operation = ZKPOLY_OP_EVALUATE;
    batch *points = &evaluation.operands[POINTS], *results = &evaluation.operands[OUTPUT];
    *points = batch_create(f, MOST_POINTS, 1, 1);
    *results = batch_create(f, MOST_POINTS, 1, 1);
    points->rows = results->rows = 0;
    cases = read_case(index, &extension, &evaluation);
    evaluation.operands[INPUT] = batch_copy(f, &extension.operands[INPUT]);
    evaluation.recipe.point_count = points->rows;
    if (cases && points->rows && points->rows == results->rows) {
      check_vector(t, &extension);
      check_vector(t, &evaluation);
    } else {
      report_failure(t, NULL, NULL, "cannot read case %u in %s", (unsigned)index, getenv("ZKPOLY_KZG"));
    }
    problem_free(&extension);
    problem_free(&evaluation);
  }
}

void test_kzg(void) {
  const char *folder = getenv("ZKPOLY_KZG");
  run_tasks(folder && *folder && field_is_selected(specimen_called("bls12_381")), kzg_task);
}
