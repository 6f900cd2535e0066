#include "plugin/fuzz/decode.h"

#include <stdlib.h>
#include <string.h>

#include "support/bits.h"

enum { MOST_PAIRS = 300, MOST_SCALAR_BYTES = 1 << 16 };

uint8_t take_byte(source *s) { return s->next < s->end ? *s->next++ : 0; }
bool take_rarity(source *s) { return take_byte(s) >= 250; }
static bool take_choice(source *s) { return take_byte(s) % 2; }

void take_bytes(source *s, void *to, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((uint8_t *)to)[i] = take_byte(s);
}

// Any number, but mostly one that is small or beside a power of two.
static uint64_t take_number(source *s) {
  const uint8_t kind = take_byte(s);
  if (kind < 64) return kind;
  if (kind < 255) return (UINT64_C(1) << kind % 64) + (uint64_t)(kind / 64) - 2;
  uint64_t number = 0;
  take_bytes(s, &number, sizeof number);
  return number;
}

static uint64_t take_or(source *s, uint64_t usual) { return take_rarity(s) ? take_number(s) : usual; }

static void *keep(source *s, size_t bytes) {
  void *block = calloc(bytes, 1);
  if (!block || s->block_count == MOST_BLOCKS) abort();
  return s->blocks[s->block_count++] = block;
}

void source_free(source *s) {
  while (s->block_count) free(s->blocks[--s->block_count]);
}

const void *take_sized(source *s, const void *descriptor, uint32_t size) {
  const uint32_t claimed = (uint32_t)take_or(s, size), bytes = (uint32_t)larger(smaller(claimed, 8192), sizeof claimed);
  uint8_t *copy = memcpy(keep(s, bytes), descriptor, smaller(size, bytes));
  if (bytes > size) copy[bytes - 1] = take_rarity(s);
  return memcpy(copy, &claimed, sizeof claimed);
}

// Only its first bytes cost input; the rest repeat the last of those.
static zkpoly_scalar take_scalar(source *s, bool is_usual, uint64_t usual_bytes) {
  if (is_usual == take_rarity(s)) return (zkpoly_scalar){0};
  const uint64_t bytes = take_or(s, usual_bytes);
  if (!bytes || bytes > MOST_SCALAR_BYTES || take_rarity(s)) return (zkpoly_scalar){NULL, bytes};
  uint8_t *data = keep(s, bytes);
  const size_t given = smaller(bytes, 1 + take_byte(s) % 8 * 16);
  take_bytes(s, data, given);
  memset(data + given, take_choice(s) ? data[given - 1] : 0, bytes - given);
  return (zkpoly_scalar){data, bytes};
}

const zkpoly_context_desc *take_context(source *s) {
  zkpoly_context_desc desc = {0};
  desc.flags = (uint32_t)take_or(s, ZKPOLY_CONTEXT_VERIFY);
  desc.backend = (uint32_t)take_or(s, take_byte(s) % 3);
  desc.threads = (uint32_t)take_or(s, 1);
  desc.device_count = take_or(s, 0);
  desc.memory_budget = take_choice(s) ? take_or(s, 1 << (12 + take_byte(s) % 8)) : 0;
  if (desc.device_count && desc.device_count <= 2ULL * ZKPOLY_MAX_DEVICES) {
    int32_t *devices = keep(s, desc.device_count * sizeof *devices);
    for (uint64_t i = 0; i < desc.device_count; i++) devices[i] = (int32_t)take_or(s, 0);
    desc.devices = devices;
  }
  return take_sized(s, &desc, sizeof desc);
}

const zkpoly_field_desc *take_field(source *s, const zkpoly_api *api) {
  zkpoly_field_desc desc = {.form = (uint32_t)take_or(s, take_choice(s))};
  desc.name = take_byte(s) % 8 == 7 ? "mersenne31" : api->field_name(take_byte(s) % 13);
  if (take_rarity(s)) {
    const uint8_t length = take_byte(s);
    char *name = keep(s, length + 1U);
    take_bytes(s, name, length);
    desc.name = name;
  }
  desc.modulus = take_scalar(s, !desc.name, 4ULL << take_byte(s) % 6);
  desc.degree = take_or(s, take_choice(s) ? take_byte(s) % (ZKPOLY_MAX_DEGREE + 1) : 0);
  const uint64_t element_bytes = 4ULL << take_byte(s) % 4;
  desc.polynomial = take_scalar(s, desc.degree > 1 && take_choice(s), desc.degree * element_bytes);
  desc.table = take_scalar(s, false, desc.degree * desc.degree * desc.degree * element_bytes);
  return take_sized(s, &desc, sizeof desc);
}

static zkpoly_view take_view(source *s, uint64_t rows, uint64_t columns) {
  zkpoly_view view = {.layout = (uint32_t)take_or(s, take_choice(s))};
  view.order = (uint32_t)take_or(s, take_choice(s));
  view.stride = take_or(s, take_choice(s) ? (view.layout ? columns : rows) + take_byte(s) % 4 : 0);
  return view;
}

static void take_pairs(source *s, zkpoly_plan_desc *desc) {
  desc->pair_count = take_or(s, desc->point_count && take_choice(s) ? take_byte(s) % 8 : 0);
  if (!desc->pair_count || desc->pair_count > MOST_PAIRS) return;
  zkpoly_pair *pairs = keep(s, desc->pair_count * sizeof *pairs);
  for (uint64_t i = 0; i < desc->pair_count; i++) {
    pairs[i].polynomial = (uint32_t)take_or(s, i % larger(desc->batch, 1));
    pairs[i].point = (uint32_t)take_or(s, i % larger(desc->point_count, 1));
  }
  desc->pairs = pairs;
}

zkpoly_plan_desc take_plan(source *s, const zkpoly_field *field, const zkpoly_field_info *info) {
  zkpoly_plan_desc desc = {.field = field, .operation = (uint32_t)take_or(s, 1 + take_byte(s) % ZKPOLY_OP_REORDER)};
  const bool extends = desc.operation == ZKPOLY_OP_EXTEND, evaluates = desc.operation == ZKPOLY_OP_EVALUATE;
  const bool on_circle = info->two_adicity == 1 && desc.operation <= ZKPOLY_OP_EVALUATE && !take_rarity(s);
  desc.flags = take_or(s, extends || evaluates ? take_byte(s) % (extends ? 4 : 2) : 0);
  if (on_circle) desc.flags |= ZKPOLY_PLAN_CIRCLE;
  desc.length = take_or(s, UINT64_C(1) << take_byte(s) % (take_choice(s) ? 36 : 9));
  desc.batch = take_choice(s) ? take_number(s) : 1;
  desc.input_length = take_or(s, 0);
  desc.blowup = take_or(s, extends ? UINT64_C(1) << take_byte(s) % 4 : 0);
  desc.point_count = evaluates ? take_number(s) : take_or(s, 0);
  take_pairs(s, &desc);
  desc.input = take_view(s, desc.length, desc.batch);
  if (desc.operation >= ZKPOLY_OP_ADD || (desc.operation < ZKPOLY_OP_EXTEND && take_choice(s)))
    desc.output = desc.input;
  if (desc.operation < ZKPOLY_OP_EVALUATE ? take_choice(s) : take_rarity(s)) {
    desc.output = take_view(s, desc.length * larger(desc.blowup, 1), desc.batch);
  }
  if (desc.flags & ZKPOLY_PLAN_KEEP_COEFFICIENTS || take_rarity(s))
    desc.coefficients = take_view(s, desc.length, desc.batch);
  zkpoly_scalar *scalars[] = {&desc.root, &desc.input_start, &desc.output_start};
  for (unsigned i = 0; i < 3; i++) *scalars[i] = take_scalar(s, false, (1ULL + on_circle) * info->element_bytes);
  return desc;
}

zkpoly_execute_args take_scalars(source *s, const zkpoly_plan_desc *plan, const zkpoly_field_info *info) {
  const uint32_t operation = plan->operation;
  const uint64_t base = info->element_bytes, extended = base * info->degree;
  const bool divides = operation == ZKPOLY_OP_QUOTIENT, scales = operation == ZKPOLY_OP_SCALE;
  const bool has_coset = !(plan->flags & ZKPOLY_PLAN_CIRCLE) &&
                         (operation <= ZKPOLY_OP_EXTEND || divides || plan->flags & ZKPOLY_PLAN_FROM_VALUES);
  const bool has_factor = divides || (operation >= ZKPOLY_OP_MULTIPLY && operation <= ZKPOLY_OP_SCALE);
  zkpoly_execute_args args = {.size = sizeof args, .flags = (uint32_t)take_or(s, 0)};
  args.shift = take_scalar(s, (has_coset || scales) && take_choice(s), base);
  args.factor = take_scalar(s, has_factor && take_choice(s), extended);
  args.point = take_scalar(s, divides, extended);
  args.challenge = take_scalar(s, divides, extended);
  return args;
}
