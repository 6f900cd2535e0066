#include "plugin/descriptor.h"
#include "plugin/entries.h"
#include "plugin/host_data.h"
#include "plugin/objects.h"
#include "plugin/verify/verify.h"

// A bit for each memory space that the call's data is in.
static unsigned spaces_of(const plan_call *call) {
  unsigned spaces = 0;
  for (buffer_role role = 0; role < ROLE_COUNT; role++) {
    if (call->buffers[role].bytes) spaces |= 1U << call->buffers[role].space;
  }
  return spaces;
}

// Borrows a workspace if the call has none.
static zkpoly_status run_program(const program *p, plan_call *call, uint64_t budget, zkpoly_error *error) {
  uint64_t bytes = program_workspace_bytes(p, call->in_place);
  if (!bytes || call->workspace.data) return program_run(p, call, error);
  if (budget && bytes > budget) {
    return FAIL(error, ZKPOLY_OUT_OF_MEMORY,
                "memory_budget is %" PRIu64 " bytes, but without a workspace this plan needs at least %" PRIu64, budget,
                bytes);
  }
  backend *owner = p->owner;
  TRY(owner->call->borrow(owner, bytes, call->stream, &call->workspace.data, error));
  zkpoly_status status = program_run(p, call, error);
  owner->call->give_back(owner, call->workspace.data, call->stream);
  return status;
}

static zkpoly_status run_small_job(const zkpoly_plan *plan, plan_call *call, zkpoly_error *error) {
  const program *compiled = NULL;
  TRY(plan_cpu_program(plan, &compiled, error));
  call->stream = NULL;
  call->workspace = (zkpoly_buffer){0};
  return run_program(compiled, call, 0, error);
}

static zkpoly_status run_resident(const zkpoly_plan *plan, plan_call *call, zkpoly_error *error) {
  TRY(call_check_spaces(plan, call, error));
  return run_program(&plan->program, call, plan->context->gpu ? plan->context->memory_budget : 0, error);
}

static zkpoly_status run_from_host(const zkpoly_plan *plan, plan_call *call, unsigned spaces, bool *on_gpu,
                                   zkpoly_error *error) {
  const zkpoly_context *context = plan->context;
  TRY(call_check_spaces(plan, call, error));
  if (!call->buffers[ROLE_OUTPUT].bytes) return ZKPOLY_OK;
  // Earlier work in the stream may still be using the buffers. Plain host memory need not wait for the legacy stream.
  if (call->stream || spaces != 1U << ZKPOLY_SPACE_HOST) {
    TRY(context->gpu->call->stream_synchronize(context->gpu, call->stream, error));
  }
  *on_gpu = !context->cpu || spaces & 1U << ZKPOLY_SPACE_DEVICE ||
            !cpu_is_faster(&context->tune, pool_threads(context->pool), &plan->shape);
  if (*on_gpu) return run_host_data(plan, call, error);
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(context->cpu, true, status, run_small_job(plan, call, error));
  return status;
}

static zkpoly_status run_call(const zkpoly_plan *plan, plan_call *call, bool *on_gpu, zkpoly_error *error) {
  const zkpoly_context *context = plan->context;
  unsigned spaces = context->gpu ? spaces_of(call) : 0;
  zkpoly_status status = ZKPOLY_OK;
  *on_gpu = context->gpu;
  if (spaces & ~(1U << ZKPOLY_SPACE_DEVICE)) {
    INSIDE(context->gpu, true, status, run_from_host(plan, call, spaces, on_gpu, error));
  } else {
    INSIDE(context->main, false, status, run_resident(plan, call, error));
  }
  return status;
}

zkpoly_status api_execute(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_error *error) {
  plan_call call;
  TRY(call_read(plan, args, &call, error));
  zkpoly_context *context = plan->context;
  zkpoly_digest *digest = NULL;
  if (context->verifies) TRY(verify_input(plan, args, &digest, error));
  bool on_gpu = false;
  zkpoly_status status = run_call(plan, &call, &on_gpu, error);
  if (status == ZKPOLY_OK && context->verifies) status = verify_output(digest, args, error);
  if (digest) digest_destroy(digest);
  if (status == ZKPOLY_OK) atomic_fetch_add(on_gpu ? &context->cuda_executions : &context->cpu_executions, 1);
  return status;
}
