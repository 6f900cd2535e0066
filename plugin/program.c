#include "plugin/program.h"

#include <stdlib.h>

#include "plugin/descriptor.h"
#include "support/bits.h"

enum { RESERVE_ALIGNMENT = 256 };

struct instruction {
  step *prepared; // null to clear the buffer `out`
  operand a, b, c, out;
  scalar_source ratio, factor;
  uint64_t workspace_offset; // of the step's own scratch, in bytes
};

builder builder_start(backend *owner, const plan_shape *shape, zkpoly_error *error) {
  program empty = {.owner = owner, .field = shape->field};
  return (builder){.built = empty, .shape = shape, .error = error};
}

zkpoly_status builder_finish(builder *b, program *built) {
  if (b->status != ZKPOLY_OK) program_destroy(&b->built);
  *built = b->built;
  return b->status;
}

void program_destroy(program *p) {
  for (size_t i = 0; i < p->count; i++) {
    if (p->instructions[i].prepared) p->owner->call->discard(p->owner, p->instructions[i].prepared);
  }
  free(p->instructions);
  *p = (program){0};
}

// Room for one more instruction, or null after a failure.
static instruction *next_instruction(builder *b) {
  if (b->status != ZKPOLY_OK) return NULL;
  if (b->built.count == b->capacity) {
    size_t capacity = 2 * b->capacity + 2;
    instruction *grown = realloc(b->built.instructions, capacity * sizeof *grown);
    if (!grown) {
      b->status = FAIL(b->error, ZKPOLY_OUT_OF_MEMORY, "cannot allocate host memory for a plan of %zu jobs", capacity);
      return NULL;
    }
    b->built.instructions = grown;
    b->capacity = capacity;
  }
  return &b->built.instructions[b->built.count];
}

static void need_workspace(builder *b, uint64_t out_of_place_bytes, uint64_t in_place_bytes) {
  program *p = &b->built;
  p->out_of_place_bytes = larger(p->out_of_place_bytes, b->workspace_top + out_of_place_bytes);
  p->in_place_bytes = larger(p->in_place_bytes, larger(p->out_of_place_bytes, b->workspace_top + in_place_bytes));
}

static void need_step_workspace(builder *b, const task *t, const step *prepared) {
  const operand *inputs[] = {&t->a, &t->b, &t->c};
  const matrix *matrices = b->shape->matrices;
  uint64_t either = larger(prepared->workspace_bytes, prepared->in_place_workspace_bytes);
  for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
    const operand *input = inputs[i];
    if (!input->view.degree) continue;
    if (input->area == t->out.area && input->offset == t->out.offset) {
      need_workspace(b, prepared->in_place_workspace_bytes, 0);
      return;
    }
    bool may_coincide = input->area <= ROLE_THIRD && t->out.area != AREA_WORKSPACE &&
                        matrices_coincide(&matrices[input->area], &matrices[t->out.area]);
    // A call that writes its coefficients over its input still counts as out of place.
    if (may_coincide) need_workspace(b, t->out.area == ROLE_OUTPUT ? 0 : either, either);
  }
  need_workspace(b, prepared->workspace_bytes, 0);
}

void emit(builder *b, const task *t) {
  instruction *next = next_instruction(b);
  if (!next || !t->rows || !t->columns) return;
  job work = {
      .kind = t->kind,
      .field = b->shape->field,
      .rows = t->rows,
      .columns = t->columns,
      .a = t->a.view,
      .b = t->b.view,
      .c = t->c.view,
      .out = t->out.view,
      .input_rows = t->input_rows ? t->input_rows : t->rows,
      .root = t->root,
      .on_circle = t->circle != NULL,
      .squarings = t->squarings,
      .points = t->points,
      .pairs = t->pairs,
      .pair_count = t->pair_count,
  };
  if (t->circle) work.circle = *t->circle;
  step *prepared = NULL;
  b->status = b->built.owner->call->prepare(b->built.owner, &work, &prepared, b->error);
  if (b->status != ZKPOLY_OK) return;
  *next = (instruction){prepared, t->a, t->b, t->c, t->out, t->ratio, t->factor, b->workspace_top};
  b->built.count++;
  need_step_workspace(b, t, prepared);
}

void emit_clear(builder *b, buffer_role role) {
  instruction *next = next_instruction(b);
  if (!next) return;
  *next = (instruction){.out = {.area = role}};
  b->built.count++;
}

static job_view view_of(const matrix *m) {
  return (job_view){matrix_offset(m, 1, 0), matrix_offset(m, 0, 1), 1, m->degree, m->reversed};
}

operand reserve(builder *b, uint64_t rows, uint64_t columns, unsigned degree, bool interleaved) {
  matrix m = {.rows = rows, .columns = columns, .degree = degree, .interleaved = interleaved && columns > 1};
  m.stride = matrix_line_length(&m);
  // Offsets count elements, whose size is some multiple of 4 bytes.
  uint64_t element_bytes = b->shape->field->element_bytes;
  uint64_t start = round_up(divide_up(b->workspace_top, element_bytes), RESERVE_ALIGNMENT / sizeof(uint32_t));
  b->workspace_top = round_up((start + rows * columns * degree) * element_bytes, RESERVE_ALIGNMENT);
  need_workspace(b, 0, 0);
  return (operand){AREA_WORKSPACE, start, view_of(&m)};
}

operand reserve_scalar(builder *b, scalar_source value, unsigned degree) {
  operand cell = reserve(b, 1, 1, degree, false);
  emit(b, &(task){JOB_POWERS, 1, 1, .out = cell, .factor = value});
  return across_columns(along_rows(cell));
}

operand caller_operand(const builder *b, buffer_role role) {
  return (operand){.area = role, .view = view_of(&b->shape->matrices[role])};
}

operand emit_coefficients(builder *b) {
  const plan_shape *shape = b->shape;
  const matrix *input = &shape->matrices[ROLE_INPUT];
  operand coefficients =
      ordered(reserve(b, shape->length, shape->batch, 1, input->interleaved), reverses_coefficients(shape));
  emit(b, &(task){JOB_INVERSE, shape->length, shape->batch, .a = caller_operand(b, ROLE_INPUT), .out = coefficients,
                  .ratio = {.kind = FROM_SHIFT}, .root = shape->root, .circle = circle_of(shape, ROLE_INPUT)});
  return coefficients;
}

scalar_source negated_constant(const field *f, element value) {
  return constant(element_subtract(f, (element){{0}}, value));
}

// Null for 1, which lets a backend skip the multiplication.
static const extended *resolve(const field *f, const scalar_source *source, const plan_call *call, extended *storage) {
  if (source->kind == FROM_ONE) return NULL;
  const extended *value = storage;
  if (source->kind == FROM_CONSTANT) {
    *storage = (extended){.part = {source->constant}};
  } else {
    call_scalar_role role =
        source->kind == FROM_INVERSE_SHIFT ? SCALAR_SHIFT : (call_scalar_role)(source->kind - FROM_SHIFT);
    if (!call->given[role]) return NULL;
    if (source->kind == FROM_INVERSE_SHIFT) {
      *storage = (extended){.part = {element_invert(f, call->scalars[role].part[0])}};
    } else {
      value = &call->scalars[role];
    }
  }
  return element_equal(value->part[0], (element){{1}}) && extended_is_base(value) ? NULL : value;
}

static void *address_of(const program *p, const operand *x, const plan_call *call) {
  if (!x->view.degree) return NULL;
  uint8_t *base = x->area == AREA_WORKSPACE ? call->workspace.data : call->buffers[x->area].data;
  return base + x->offset * p->field->element_bytes;
}

zkpoly_status program_run(const program *p, const plan_call *call, zkpoly_error *error) {
  backend *owner = p->owner;
  for (size_t i = 0; i < p->count; i++) {
    const instruction *now = &p->instructions[i];
    if (!now->prepared) {
      const zkpoly_buffer *cleared = &call->buffers[now->out.area];
      TRY(owner->call->clear(owner, cleared->data, cleared->bytes, call->stream, error));
      continue;
    }
    extended ratio;
    extended factor;
    job_data data = {
        .a = address_of(p, &now->a, call),
        .b = address_of(p, &now->b, call),
        .c = address_of(p, &now->c, call),
        .out = address_of(p, &now->out, call),
        .workspace = call->workspace.data ? (uint8_t *)call->workspace.data + now->workspace_offset : NULL,
        .ratio = resolve(p->field, &now->ratio, call, &ratio),
        .factor = resolve(p->field, &now->factor, call, &factor),
    };
    TRY(owner->call->run(owner, now->prepared, &data, call->stream, error));
  }
  return ZKPOLY_OK;
}
