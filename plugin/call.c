#include "plugin/call.h"

#include <string.h>

#include "plugin/buffer.h"
#include "plugin/descriptor.h"
#include "plugin/objects.h"
#include "plugin/scalar.h"

enum { WORKSPACE_ALIGNMENT = 16 };

const extended *call_scalar(const plan_call *call, call_scalar_role role) {
  static const extended one = {.part = {{{1}}}};
  return call->given[role] ? &call->scalars[role] : &one;
}

static zkpoly_status refuse_unused(const plan_shape *shape, const char *name, zkpoly_error *error) {
  return FAIL(error, ZKPOLY_BAD_OPTION, "args.%s is set, but this %s plan does not use it; it must be zero", name,
              operation_name(shape->operation));
}

static zkpoly_status check_buffers(const plan_shape *shape, const zkpoly_execute_args *args, plan_call *call,
                                   zkpoly_error *error) {
  const zkpoly_buffer *given[ROLE_COUNT] = {&args->input,    &args->second, &args->third,       &args->points,
                                            &args->openings, &args->output, &args->coefficients};
  unsigned alignment = shape->field->element_bytes == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    const matrix *m = &shape->matrices[role];
    if (m->degree) {
      TRY(buffer_take(role_name(role), given[role], m->bytes, alignment, &call->buffers[role], error));
    } else if (buffer_given(given[role])) {
      return refuse_unused(shape, role_name(role), error);
    } else {
      call->buffers[role] = (zkpoly_buffer){0};
    }
  }
  return ZKPOLY_OK;
}

static zkpoly_status refuse_overlap(const char *name, const zkpoly_buffer *buffer, const char *other_name,
                                    const zkpoly_buffer *other, const char *rule, zkpoly_error *error) {
  return FAIL(error, ZKPOLY_BAD_BUFFER, "%s, %" PRIu64 " bytes at %p, overlaps %s, %" PRIu64 " bytes at %p; %s", name,
              buffer->bytes, buffer->data, other_name, other->bytes, other->data, rule);
}

static zkpoly_status check_overlaps(const plan_shape *shape, plan_call *call, zkpoly_error *error) {
  call->in_place = false;
  for (buffer_role written = ROLE_OUTPUT; written < ROLE_COUNT; written++) {
    for (buffer_role other = 0; other < written && call->buffers[written].bytes; other++) {
      const zkpoly_buffer *a = &call->buffers[written];
      const zkpoly_buffer *b = &call->buffers[other];
      if (!buffers_overlap(a, b)) continue;
      const char *rule = NULL;
      if (shape->operation == ZKPOLY_OP_EVALUATE || shape->operation == ZKPOLY_OP_QUOTIENT) {
        rule = "this operation never works in place";
      } else if (other == ROLE_OUTPUT) {
        rule = "two outputs must be apart";
      } else if (a->data != b->data || !matrices_coincide(&shape->matrices[written], &shape->matrices[other])) {
        rule = "in place they need the same address, layout, stride and length";
      }
      if (rule) return refuse_overlap(role_name(written), a, role_name(other), b, rule, error);
      call->in_place |= written == ROLE_OUTPUT;
    }
  }
  return ZKPOLY_OK;
}

static zkpoly_status check_workspace(const zkpoly_plan *plan, const zkpoly_buffer *workspace, plan_call *call,
                                     zkpoly_error *error) {
  bool given = workspace->data || workspace->bytes;
  uint64_t needed = given ? program_workspace_bytes(&plan->program, call->in_place) : 0;
  TRY(buffer_take("workspace", workspace, needed, WORKSPACE_ALIGNMENT, &call->workspace, error));
  if (needed && plan->context->gpu && workspace->space != ZKPOLY_SPACE_DEVICE) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "workspace.space is %" PRIu32 "; it must be DEVICE (2)", workspace->space);
  }
  for (buffer_role role = 0; needed && role < ROLE_COUNT; role++) {
    if (buffers_overlap(&call->workspace, &call->buffers[role])) {
      return refuse_overlap("workspace", &call->workspace, role_name(role), &call->buffers[role],
                            "it must be apart from all data", error);
    }
  }
  return ZKPOLY_OK;
}

// The domain lies in the base field, and is the set of x with x^n = shift^n.
static zkpoly_status check_outside_domain(const plan_shape *shape, const plan_call *call, zkpoly_error *error) {
  if (!extended_is_base(call_scalar(call, SCALAR_POINT))) return ZKPOLY_OK;
  element point = call_scalar(call, SCALAR_POINT)->part[0];
  element shift = call_scalar(call, SCALAR_SHIFT)->part[0];
  if (!element_equal(element_power(shape->field, point, shape->domain),
                     element_power(shape->field, shift, shape->domain))) {
    return ZKPOLY_OK;
  }
  return FAIL(error, ZKPOLY_BAD_SCALAR,
              "point is %s, which is inside the domain of length %" PRIu64 " and shift %s; it must be outside",
              element_print(point).digits, shape->domain, element_print(shift).digits);
}

static zkpoly_status check_scalars(const plan_shape *shape, const zkpoly_execute_args *args, plan_call *call,
                                   zkpoly_error *error) {
  const field *f = shape->field;
  uint32_t operation = shape->operation;
  bool scales = operation == ZKPOLY_OP_SCALE;
  bool divides = operation == ZKPOLY_OP_QUOTIENT;
  bool multiplies = operation == ZKPOLY_OP_MULTIPLY || operation == ZKPOLY_OP_MULTIPLY_SUBTRACT;
  bool shifts = shape->domain && !shape->on_circle;
  static const char *const names[CALL_SCALARS] = {"shift", "factor", "point", "challenge"};
  const zkpoly_scalar *given[CALL_SCALARS] = {&args->shift, &args->factor, &args->point, &args->challenge};
  const bool used[CALL_SCALARS] = {scales || shifts, scales || divides || multiplies, divides, divides};
  for (call_scalar_role role = 0; role < CALL_SCALARS; role++) {
    if (divides && role >= SCALAR_POINT && !given[role]->data) {
      return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s.data is null, but QUOTIENT has no default for it", names[role]);
    }
    call->given[role] = scalar_given(*given[role]);
    if (!call->given[role]) continue;
    if (!used[role]) return refuse_unused(shape, names[role], error);
    unsigned degree = role == SCALAR_SHIFT && !scales ? 1 : f->degree;
    TRY(scalar_read(f, names[role], *given[role], degree, &call->scalars[role], error));
  }
  if (shifts && call->given[SCALAR_SHIFT] && element_equal(call->scalars[SCALAR_SHIFT].part[0], (element){{0}})) {
    return FAIL(error, ZKPOLY_BAD_SCALAR, "shift is 0 modulo p; a coset needs a nonzero shift");
  }
  return divides ? check_outside_domain(shape, call, error) : ZKPOLY_OK;
}

zkpoly_status call_check_spaces(const zkpoly_plan *plan, const plan_call *call, zkpoly_error *error) {
  backend *owner = plan->context->main;
  const zkpoly_buffer *input = &call->buffers[ROLE_INPUT];
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    const zkpoly_buffer *buffer = &call->buffers[role];
    if (!buffer->bytes || (buffer != input && memcmp(buffer, input, sizeof *input) == 0)) continue;
    TRY(owner->call->check_buffer(owner, role_name(role), buffer, error));
  }
  return call->workspace.bytes ? owner->call->check_buffer(owner, "workspace", &call->workspace, error) : ZKPOLY_OK;
}

zkpoly_status call_read(const zkpoly_plan *plan, const zkpoly_execute_args *args, plan_call *call,
                        zkpoly_error *error) {
  REQUIRE(plan);
  zkpoly_execute_args ours;
  TRY(descriptor_read("args", args, &ours, sizeof ours, offsetof(zkpoly_execute_args, stream), error));
  if (ours.flags) return FAIL(error, ZKPOLY_BAD_OPTION, "args.flags is 0x%" PRIx32 "; it must be 0", ours.flags);
  TRY(stream_handle(plan->context, ours.stream, &call->stream, error));
  TRY(check_buffers(&plan->shape, &ours, call, error));
  TRY(check_overlaps(&plan->shape, call, error));
  TRY(check_workspace(plan, &ours.workspace, call, error));
  return check_scalars(&plan->shape, &ours, call, error);
}

zkpoly_status call_check(const zkpoly_plan *plan, const zkpoly_execute_args *args, plan_call *call,
                         zkpoly_error *error) {
  TRY(call_read(plan, args, call, error));
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(plan->context->main, false, status, call_check_spaces(plan, call, error));
  return status;
}
