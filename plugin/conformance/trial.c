#include "plugin/conformance/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"

enum { GUARD_BYTES = 256, POISON = 0xa5, LEAST_ARENA = 1 << 20 };

// A sanitizer sees a stray read only past the end of an allocation, so a sample's buffers end with theirs.
static bool exact_allocations(void) { return suite.effort == EFFORT_SAMPLE; }

static uint8_t *reserve_host(zkpoly_buffer *buffer, uint64_t bytes) {
  if (buffer->bytes < bytes) {
    free(buffer->data);
    *buffer = (zkpoly_buffer){.data = reference_allocate(2 * bytes, 1), .bytes = 2 * bytes};
  }
  return buffer->data;
}

static bool reserve(trial *t, unsigned role, uint32_t space, unsigned offset, uint64_t bytes) {
  workbench *bench = t->task->bench;
  zkpoly_buffer *arena = &bench->arenas[role][space];
  uint64_t start = GUARD_BYTES + offset, total = start + bytes + (exact_allocations() ? 0 : GUARD_BYTES);
  if (arena->bytes < total || exact_allocations()) {
    zkpoly_error error;
    uint64_t room = exact_allocations() ? total : larger(LEAST_ARENA, total + total / 2);
    suite.api->memory_free(bench->context, arena);
    if (!SUCCEEDS(t, suite.api->memory_allocate(bench->context, space, room, arena, &error))) return false;
  }
  t->buffers[role] = (guarded){{arena->data, total, space, 0}, reserve_host(&bench->images[role], total), start, bytes};
  return true;
}

guarded *trial_buffer(trial *t, operand role) {
  return &t->buffers[role == OUTPUT ? t->arrangement.overwritten : role];
}

static zkpoly_buffer inside(const guarded *buffer) {
  if (!buffer->bytes) return (zkpoly_buffer){0};
  return (zkpoly_buffer){(uint8_t *)buffer->whole.data + buffer->start, buffer->bytes, buffer->whole.space, 0};
}

static uint64_t element_bytes(const problem *p, operand role) {
  return (uint64_t)p->recipe.field->reference.element_bytes * p->operands[role].degree;
}

static uint64_t operand_bytes(const trial *t, operand role) {
  return placement_extent(&t->arrangement.of[role], &t->problem->operands[role]) * element_bytes(t->problem, role);
}

static zkpoly_scalar scalar_argument(trial *t, scalar_role role) {
  const problem *p = t->problem;
  if (!p->degrees[role]) return (zkpoly_scalar){0};
  const specimen *s = p->recipe.field;
  zkpoly_scalar scalar = encode_scalar(s, p->recipe.montgomery, p->scalars[role], p->degrees[role], t->scalars[role]);
  for (uint64_t at = 0; t->arrangement.unreduced && at < scalar.bytes; at += s->reference.element_bytes) {
    add_multiple_of_modulus(s, &t->task->dice, t->scalars[role] + at);
  }
  return scalar;
}

static zkpoly_view view_argument(const trial *t, operand role) {
  const batch *b = &t->problem->operands[role];
  bool implied = role == OUTPUT && t->problem->recipe.operation == ZKPOLY_OP_QUOTIENT;
  return b->limbs && !implied ? placement_view(&t->arrangement.of[role], b) : (zkpoly_view){0};
}

static bool plan(trial *t, zkpoly_plan_info *info) {
  const recipe *r = &t->problem->recipe;
  t->desc = (zkpoly_plan_desc){.size = sizeof t->desc,
                               .operation = r->operation,
                               .field = r->field->made[r->montgomery],
                               .flags = r->flags,
                               .length = r->length,
                               .batch = r->batch,
                               .input = view_argument(t, INPUT),
                               .output = view_argument(t, OUTPUT),
                               .coefficients = view_argument(t, COEFFICIENTS),
                               .root = scalar_argument(t, ROOT),
                               .input_length = r->input_length,
                               .blowup = r->blowup,
                               .point_count = r->point_count,
                               .pairs = t->problem->pairs,
                               .pair_count = r->pair_count,
                               .input_start = scalar_argument(t, INPUT_START),
                               .output_start = scalar_argument(t, OUTPUT_START)};
  zkpoly_error error;
  if (!SUCCEEDS(t, suite.api->plan_create(t->task->bench->context, &t->desc, &t->plan, &error))) return false;
  if (!SUCCEEDS(t, suite.api->plan_info(t->plan, info, &error))) return false;
  const uint64_t reported[OPERAND_COUNT] = {
      info->input_bytes, 0, 0, info->points_bytes, info->openings_bytes, info->output_bytes, info->coefficients_bytes};
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    if (role == SECOND || role == THIRD || reported[role] == operand_bytes(t, role) || !operand_bytes(t, OUTPUT))
      continue;
    return TRIAL_FAIL(t, "plan_info gives the %s %" PRIu64 " bytes, not %" PRIu64, operand_name(role), reported[role],
                      operand_bytes(t, role));
  }
  return true;
}

bool trial_open(trial *t, task *owner, const problem *p, arrangement a) {
  arrangement_fit(&a, p);
  *t = (trial){.task = owner, .problem = p, .arrangement = a};
  count_case();
  zkpoly_plan_info info = {.size = sizeof info};
  if (!plan(t, &info)) return false;
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    if (!p->operands[role].limbs || trial_buffer(t, role) != &t->buffers[role]) continue;
    if (!reserve(t, role, a.of[role].space, a.of[role].offset, operand_bytes(t, role))) return false;
  }
  uint64_t workspace = a.overwritten == OUTPUT ? info.out_of_place_workspace_bytes : info.workspace_bytes;
  if (a.own_workspace && workspace &&
      !reserve(t, WORKSPACE, ZKPOLY_SPACE_DEVICE, 16 * (a.of[INPUT].offset % 3), workspace))
    return false;
  t->args = (zkpoly_execute_args){.size = sizeof t->args,
                                  .stream = owner->bench->stream,
                                  .input = inside(&t->buffers[INPUT]),
                                  .output = inside(trial_buffer(t, OUTPUT)),
                                  .workspace = inside(&t->buffers[WORKSPACE]),
                                  .second = inside(&t->buffers[SECOND]),
                                  .third = inside(&t->buffers[THIRD]),
                                  .coefficients = inside(&t->buffers[COEFFICIENTS]),
                                  .points = inside(&t->buffers[POINTS]),
                                  .openings = inside(&t->buffers[OPENINGS])};
  t->args.shift = scalar_argument(t, SHIFT);
  t->args.factor = scalar_argument(t, FACTOR);
  t->args.point = scalar_argument(t, POINT);
  t->args.challenge = scalar_argument(t, CHALLENGE);
  return trial_load(t, p);
}

void trial_close(trial *t) { suite.api->plan_destroy(t->plan); }

bool trial_upload(trial *t, const guarded *buffer) {
  zkpoly_error error;
  zkpoly_buffer image = {.data = buffer->image, .bytes = buffer->whole.bytes};
  return SUCCEEDS(t, suite.api->memory_copy(t->task->bench->context, &buffer->whole, &image, t->args.stream, &error));
}

bool trial_load(trial *t, const problem *p) {
  t->problem = p;
  for (unsigned role = 0; role < BUFFER_COUNT; role++) {
    const guarded *buffer = &t->buffers[role];
    if (!buffer->image) continue;
    memset(buffer->image, POISON, buffer->whole.bytes);
    if (role < OUTPUT || (role == OUTPUT && p->accumulated.limbs)) {
      place_batch(p->recipe.field, &t->arrangement.of[role], role == OUTPUT ? &p->accumulated : &p->operands[role],
                  t->arrangement.unreduced ? &t->task->dice : NULL, buffer->image + buffer->start);
    }
    if (!trial_upload(t, buffer)) return false;
  }
  return true;
}

bool trial_execute(trial *t) {
  zkpoly_error error;
  return SUCCEEDS(t, suite.api->execute(t->plan, &t->args, &error));
}

void trial_expect(trial *t, const problem *p) {
  for (operand role = OUTPUT; role <= COEFFICIENTS; role++) {
    const guarded *buffer = trial_buffer(t, role);
    if (buffer->image)
      place_batch(p->recipe.field, &t->arrangement.of[role], &p->operands[role], NULL, buffer->image + buffer->start);
  }
}

static bool report_difference(trial *t, operand role, const uint8_t *received, uint64_t first, uint64_t bytes) {
  const guarded *buffer = &t->buffers[role];
  uint64_t at = 0, wrong = 0;
  uint32_t got = 0, expected = 0;
  for (uint64_t i = bytes / 4; i--;) {
    if (memcmp(received + 4 * i, buffer->image + first + 4 * i, 4) != 0) at = first + 4 * i, wrong++;
  }
  memcpy(&got, received + at - first, 4);
  memcpy(&expected, buffer->image + at, 4);
  if (at < buffer->start || at >= buffer->start + buffer->bytes) {
    return TRIAL_FAIL(t, "wrote 0x%08x to byte %" PRId64 " of the %s, which has %" PRIu64, got,
                      (int64_t)(at - buffer->start), operand_name(role), buffer->bytes);
  }
  if (role == t->arrangement.overwritten) role = OUTPUT;
  const placement *where = &t->arrangement.of[role];
  const batch *b = &t->problem->operands[role];
  uint64_t size = element_bytes(t->problem, role), element = (at - buffer->start) / size;
  uint64_t length = where->interleaved ? b->columns : b->rows, line = element / (length + where->gap),
           along = element % (length + where->gap);
  return TRIAL_FAIL(t,
                    "%s%s, polynomial %" PRIu64 ", position %" PRIu64 ", byte %" PRIu64
                    ": got 0x%08x, expected 0x%08x; %" PRIu64 " of %" PRIu64 " words differ",
                    along < length ? "" : "a gap of the ", operand_name(role), where->interleaved ? along : line,
                    where->interleaved ? line : along, (at - buffer->start) % size, got, expected, wrong,
                    buffer->bytes / 4);
}

static bool compare_range(trial *t, unsigned role, uint64_t first, uint64_t end) {
  const guarded *buffer = &t->buffers[role];
  workbench *bench = t->task->bench;
  if (first == end) return true;
  zkpoly_buffer from = {(uint8_t *)buffer->whole.data + first, end - first, buffer->whole.space, 0};
  zkpoly_buffer to = {.data = reserve_host(&bench->received, from.bytes), .bytes = from.bytes};
  zkpoly_error error;
  if (!SUCCEEDS(t, suite.api->memory_copy(bench->context, &to, &from, t->args.stream, &error))) return false;
  return memcmp(to.data, buffer->image + first, to.bytes) == 0 || report_difference(t, role, to.data, first, to.bytes);
}

bool trial_compare(trial *t) {
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    if (!compare_range(t, role, 0, t->buffers[role].whole.bytes)) return false;
  }
  const guarded *workspace = &t->buffers[WORKSPACE];
  return compare_range(t, WORKSPACE, 0, workspace->start) &&
         compare_range(t, WORKSPACE, workspace->start + workspace->bytes, workspace->whole.bytes);
}

void check_arranged(task *owner, const problem *p, arrangement a) {
  trial t;
  if (trial_open(&t, owner, p, a) && trial_execute(&t)) {
    trial_expect(&t, p);
    trial_compare(&t);
  }
  trial_close(&t);
}

void check_recipe(task *owner, const recipe *r, uint64_t count) {
  if (!field_is_selected(r->field)) return;
  problem p = problem_solve(r);
  while (count--) check_arranged(owner, &p, arrangement_draw(&owner->dice));
  problem_free(&p);
}
