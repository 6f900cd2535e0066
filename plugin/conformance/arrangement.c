#include "plugin/conformance/arrangement.h"

#include <inttypes.h>
#include <string.h>

#include "support/bits.h"

enum { PLACED_TOGETHER = 4 };

arrangement arrangement_plain(void) {
  arrangement a = {.overwritten = OUTPUT};
  for (operand role = INPUT; role < OPERAND_COUNT; role++) a.of[role].space = ZKPOLY_SPACE_DEVICE;
  return a;
}

arrangement arrangement_draw(dice *d) {
  arrangement a = arrangement_plain();
  // Kernels have faster paths for aligned and dense data in one layout, so that is drawn often.
  bool tidy = one_in(d, 2), interleaved = one_in(d, 2), mixed_layouts = one_in(d, 3), mixed_spaces = one_in(d, 8);
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    placement *where = &a.of[role];
    where->interleaved = mixed_layouts ? one_in(d, 2) : interleaved;
    where->reversed = one_in(d, 2);
    if (!tidy) where->gap = (unsigned)PICK(d, 0, 0, 1, 3, 4, 8);
    if (!tidy) where->offset = (unsigned)PICK(d, 0, 4, 8, 12);
    if (mixed_spaces) where->space = (uint32_t)roll(d, 3);
  }
  if (one_in(d, 2)) a.overwritten = (operand)PICK(d, INPUT, INPUT, INPUT, SECOND, THIRD);
  a.own_workspace = one_in(d, 2);
  a.unreduced = one_in(d, 3);
  return a;
}

static void copy_view(placement *to, const placement *from) {
  *to = (placement){from->interleaved, from->reversed, from->gap, to->offset, to->space};
}

void arrangement_fit(arrangement *a, const problem *p) {
  const placement dense = {0};
  uint32_t op = p->recipe.operation;
  placement *input = &a->of[INPUT], *output = &a->of[OUTPUT];
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    if (!is_power_of_two(p->operands[role].rows)) a->of[role].reversed = false;
    if (p->recipe.field->reference.element_bytes > 4) a->of[role].offset &= 8;
  }
  copy_view(&a->of[SECOND], input);
  copy_view(&a->of[THIRD], input);
  copy_view(&a->of[POINTS], &dense);
  copy_view(&a->of[OPENINGS], &dense);
  if (op == ZKPOLY_OP_EVALUATE || op == ZKPOLY_OP_QUOTIENT) {
    copy_view(output, &dense);
    output->reversed = op == ZKPOLY_OP_QUOTIENT && input->reversed;
    a->overwritten = OUTPUT;
  }
  if (!p->operands[a->overwritten].limbs) a->overwritten = INPUT;
  if (p->operands[a->overwritten].rows != p->operands[OUTPUT].rows) a->overwritten = OUTPUT;
  bool reversed = output->reversed;
  *output = a->of[a->overwritten];
  output->reversed = reversed;
  if (op >= ZKPOLY_OP_ADD && op < ZKPOLY_OP_REORDER) {
    output->interleaved = input->interleaved;
    output->reversed = input->reversed;
  }
}

static uint64_t stride_of(const placement *where, const batch *b) {
  return (where->interleaved ? b->columns : b->rows) + where->gap;
}

zkpoly_view placement_view(const placement *where, const batch *b) {
  return (zkpoly_view){where->interleaved, where->reversed, where->gap ? stride_of(where, b) : 0};
}

uint64_t placement_offset(const placement *where, const batch *b, uint64_t index, uint64_t column) {
  uint64_t position = where->reversed ? reverse_bits(index, floor_log2(b->rows)) : index;
  return where->interleaved ? position * stride_of(where, b) + column : column * stride_of(where, b) + position;
}

uint64_t placement_extent(const placement *where, const batch *b) {
  return b->rows && b->columns ? placement_offset(where, b, b->rows - 1, b->columns - 1) + 1 : 0;
}

// Adds nothing, p, or as many as fit, which turns the boundary pattern into p, p + 1 and all ones.
void add_multiple_of_modulus(const specimen *s, dice *noise, uint8_t *bytes) {
  const reference_field *f = &s->reference;
  uint64_t choice = roll(noise, 3);
  if (!choice) return;
  mp_limb_t x[REFERENCE_MAX_LIMBS] = {0};
  memcpy(x, bytes, f->element_bytes);
  bool overflow = mpn_add_n(x, x, choice == 1 ? f->modulus.limbs : s->top_multiple.limbs, f->limbs);
  if (overflow || (f->element_bytes == 4 && x[0] > UINT32_MAX)) mpn_sub_n(x, x, f->modulus.limbs, f->limbs);
  memcpy(bytes, x, f->element_bytes);
}

typedef struct placing {
  const specimen *field;
  const placement *where;
  const batch *batch;
  const dice *noise;
  uint8_t *bytes;
} placing;

// Whole words at a time, since a call of memcpy for each element would take most of the suite's time.
static void place_element(const specimen *s, const mp_limb_t *from, unsigned degree, dice *noise, uint8_t *to) {
  const reference_field *f = &s->reference;
  for (unsigned k = 0; k < degree * f->limbs; k++) {
    if (f->element_bytes == sizeof(uint32_t)) {
      memcpy(to + k * sizeof(uint32_t), from + k, sizeof(uint32_t));
    } else {
      memcpy(to + k * sizeof *from, from + k, sizeof *from);
    }
  }
  for (unsigned k = 0; noise && k < degree; k++) add_multiple_of_modulus(s, noise, to + k * f->element_bytes);
}

// In the order of positions, so that only the reads are scattered, and a few columns at a time, which suits both
// layouts.
static void place_rows(const void *argument, uint64_t begin, uint64_t end) {
  const placing *job = argument;
  const batch *b = job->batch;
  uint64_t size = (uint64_t)b->degree * job->field->reference.element_bytes, line = stride_of(job->where, b) * size;
  uint64_t row_bytes = job->where->interleaved ? line : size, column_bytes = job->where->interleaved ? size : line;
  dice noise = dice_for(job->noise ? job->noise->state : 0, begin);
  for (uint64_t first = 0; first < b->columns; first += PLACED_TOGETHER) {
    for (uint64_t position = begin; position < end; position++) {
      uint64_t index = job->where->reversed ? reverse_bits(position, floor_log2(b->rows)) : position;
      for (uint64_t column = first; column < smaller(first + PLACED_TOGETHER, b->columns); column++) {
        place_element(job->field, batch_at(b, index, column), b->degree, job->noise ? &noise : NULL,
                      job->bytes + position * row_bytes + column * column_bytes);
      }
    }
  }
}

void place_batch(const specimen *s, const placement *where, const batch *b, dice *noise, uint8_t *bytes) {
  if (noise) roll_word(noise);
  reference_for_ranges(&s->reference, b->rows, place_rows, &(placing){s, where, b, noise, bytes});
}

const char *operand_name(operand role) {
  static const char *const names[] = {"input",    "second", "third",        "points",
                                      "openings", "output", "coefficients", "workspace"};
  return names[role];
}

void print_case(FILE *to, const problem *p, const arrangement *a) {
  static const char *const operations[] = {
      "",         "NTT",    "INTT",          "EXTEND",          "EVALUATE",
      "QUOTIENT", "ADD",    "SUBTRACT",      "MULTIPLY",        "MULTIPLY_SUBTRACT",
      "SCALE",    "INVERT", "TO_MONTGOMERY", "FROM_MONTGOMERY", "REORDER"};
  static const char *const cosets[] = {"none", "1", "-1", "generator", "in domain", "random"};
  static const char *const patterns[] = {"random", "boundary", "all p-1"}, *const spaces[] = {"host", "pinned",
                                                                                              "device"};
  const recipe *r = &p->recipe;
  (void)fprintf(to,
                "  %s %s %s, length %" PRIu64 ", batch %" PRIu64 ", flags %" PRIu64 ", input_length %" PRIu64
                ", blowup %" PRIu64 ", points %" PRIu64 ", pairs %" PRIu64 "\n",
                operations[r->operation], r->field->label, r->montgomery ? "montgomery" : "plain", r->length, r->batch,
                r->flags, r->input_length, r->blowup, r->point_count, r->pair_count);
  (void)fprintf(
      to,
      "  %s root, coset %s, degrees of shift/factor/point/challenge %u/%u/%u/%u, %s%s data, %s workspace, writes %s\n",
      r->other_root ? "other" : "default", cosets[r->coset], p->degrees[SHIFT], p->degrees[FACTOR], p->degrees[POINT],
      p->degrees[CHALLENGE], a->unreduced ? "unreduced " : "", patterns[r->pattern],
      a->own_workspace ? "own" : "borrowed", operand_name(a->overwritten));
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    const placement *where = &a->of[role];
    if (!p->operands[role].limbs) continue;
    (void)fprintf(to, "  %s: %s %s, gap %u, offset %u, %s\n", operand_name(role),
                  where->interleaved ? "interleaved" : "contiguous", where->reversed ? "reversed" : "natural",
                  where->gap, where->offset, spaces[where->space]);
  }
}
