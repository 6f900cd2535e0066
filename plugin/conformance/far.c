// Little data with such long strides that its offsets pass 2^32 bytes, and 2^32 elements where one operand has all the
// room. Gaps are never touched, so a machine with little memory can run this.
#include <sys/mman.h>

#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"
#include "support/bits.h"

#define SPAN (UINT64_C(18) << 30)

typedef struct spread {
  zkpoly_buffer *argument;
  zkpoly_view *view;
  uint64_t lines, near_pitch, far_pitch;
} spread;

// A line goes with the start of its gap, which is its guard.
static bool move_lines(trial *t, operand role, const spread *far, bool outwards) {
  const guarded *near = trial_buffer(t, role);
  zkpoly_error error;
  for (uint64_t line = 0; line < far->lines; line++) {
    const uint64_t offset = line * far->near_pitch, bytes = smaller(far->near_pitch, near->bytes - offset);
    zkpoly_buffer here = {(uint8_t *)near->whole.data + near->start + offset, bytes, ZKPOLY_SPACE_DEVICE, 0};
    zkpoly_buffer there = {(uint8_t *)far->argument->data + line * far->far_pitch, bytes, ZKPOLY_SPACE_DEVICE, 0};
    if (!SUCCEEDS(t, suite.api->memory_copy(t->task->bench->context, outwards ? &there : &here,
                                            outwards ? &here : &there, t->args.stream, &error))) {
      return false;
    }
  }
  return true;
}

static void spread_over(const trial *t, operand role, zkpoly_buffer room, spread *far) {
  const batch *b = &t->problem->operands[role];
  const uint64_t bytes = (uint64_t)b->degree * t->problem->recipe.field->reference.element_bytes;
  const bool interleaved = t->arrangement.of[role].interleaved;
  far->lines = interleaved ? b->rows : b->columns;
  far->near_pitch = ((interleaved ? b->columns : b->rows) + t->arrangement.of[role].gap) * bytes;
  // The offset decides between strides that suit vector accesses and strides that do not.
  const uint64_t stride = (room.bytes - far->near_pitch) / bytes / larger(far->lines - 1, 1);
  far->view->stride = stride / 32 * 32 - (t->arrangement.of[INPUT].offset != 0);
  far->far_pitch = far->view->stride * bytes;
  *far->argument = room;
}

static void run_far_apart(trial *t, uint8_t *arena) {
  const uint32_t operation = t->problem->recipe.operation;
  spread far[OPERAND_COUNT] = {[INPUT] = {.argument = &t->args.input, .view = &t->desc.input},
                               [SECOND] = {.argument = &t->args.second, .view = &t->desc.input},
                               [THIRD] = {.argument = &t->args.third, .view = &t->desc.input},
                               [OUTPUT] = {.argument = &t->args.output, .view = &t->desc.output},
                               [COEFFICIENTS] = {.argument = &t->args.coefficients, .view = &t->desc.coefficients}};
  if (operation == ZKPOLY_OP_EVALUATE || operation == ZKPOLY_OP_QUOTIENT) far[OUTPUT].view = NULL;
  operand roles[OPERAND_COUNT];
  unsigned count = 0;
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    if (far[role].view && t->buffers[role].bytes) roles[count++] = role;
  }
  for (unsigned i = 0; i < count; i++) {
    spread_over(t, roles[i], (zkpoly_buffer){arena + i * (SPAN / count), SPAN / count, ZKPOLY_SPACE_DEVICE, 0},
                &far[roles[i]]);
    if (!move_lines(t, roles[i], &far[roles[i]], true)) return;
  }
  if (t->arrangement.overwritten != OUTPUT) {
    t->args.output = *far[t->arrangement.overwritten].argument;
    t->desc.output.stride = t->desc.input.stride;
  }
  zkpoly_error error;
  suite.api->plan_destroy(t->plan);
  if (!SUCCEEDS(t, suite.api->plan_create(t->task->bench->context, &t->desc, &t->plan, &error))) return;
  bool ran = trial_execute(t);
  for (unsigned i = 0; i < count; i++) ran = ran && move_lines(t, roles[i], &far[roles[i]], false);
  trial_expect(t, t->problem);
  if (ran) trial_compare(t);
}

static void check_far(task *owner, recipe r, bool may_interleave, uint8_t *arena) {
  if (!field_is_selected(r.field)) return;
  r.batch = larger(r.batch, 2);
  problem p = problem_solve(&r);
  arrangement a = arrangement_draw(&owner->dice);
  a.own_workspace = false;
  for (operand role = INPUT; role < OPERAND_COUNT; role++) {
    a.of[role].space = ZKPOLY_SPACE_DEVICE;
    a.of[role].gap = 2;
    a.of[role].interleaved &= may_interleave;
  }
  trial t;
  if (trial_open(&t, owner, &p, a)) run_far_apart(&t, arena);
  trial_close(&t);
  problem_free(&p);
}

static void check_all_far(task *t, uint8_t *arena) {
  for (uint64_t index = 0; index < OPERATION_COUNT * BY_EFFORT(0, 4, 6, 12); index++) {
    check_far(t, recipe_in_rotation(&t->dice, index, 10), true, arena);
  }
  for (uint64_t index = 0; index < 12; index++) check_far(t, recipe_on_circle(&t->dice, index, 12), true, arena);
  // Transforms of several passes, and then the same with so many rows that they are far apart too.
  for (uint64_t index = 0; index < 4ULL * WIDTH_SPECIMENS; index++) {
    const specimen *s = specimen_at(index % WIDTH_SPECIMENS);
    const bool is_long = index < 2ULL * WIDTH_SPECIMENS;
    const uint64_t length = is_long ? 1ULL << (BY_EFFORT(0, 15, 17, 19) - ceil_log2(s->reference.limbs)) : 1 << 11;
    check_far(t, recipe_sized(&t->dice, s, ZKPOLY_OP_NTT + index % 2, length, is_long ? 3 : 5), !is_long, arena);
  }
}

static void far_task(task *t) {
  zkpoly_error error;
  zkpoly_buffer arena = {0};
  if (suite.backend == ZKPOLY_BACKEND_CPU) {
    void *mapped = mmap(NULL, SPAN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return report_failure(t, NULL, NULL, "there is no room in the address space");
    (void)madvise(mapped, SPAN, MADV_NOHUGEPAGE);
    check_all_far(t, mapped);
    (void)munmap(mapped, SPAN);
  } else if (suite.api->memory_allocate(t->bench->context, ZKPOLY_SPACE_DEVICE, SPAN, &arena, &error) == ZKPOLY_OK) {
    check_all_far(t, arena.data);
    suite.api->memory_free(t->bench->context, &arena);
  } else {
    report_failure(t, NULL, NULL, "memory_allocate: %s", error.message);
  }
}

void test_far_strides(void) {
  zkpoly_device_info device = {.size = sizeof device};
  const bool fits = suite.backend == ZKPOLY_BACKEND_CPU ||
                    (suite.api->device_info(0, &device, NULL) == ZKPOLY_OK && device.memory_bytes > SPAN + SPAN / 8);
  run_tasks(fits && suite.effort != EFFORT_SAMPLE, far_task);
}
