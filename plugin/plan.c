#include <stdlib.h>
#include <string.h>

#include "plugin/descriptor.h"
#include "plugin/entries.h"
#include "plugin/objects.h"
#include "plugin/operations.h"

static zkpoly_status find_or_make(zkpoly_context *context, const zkpoly_plan_desc *desc, const plan_shape *shape,
                                  zkpoly_plan **plan, zkpoly_error *error) {
  plan_key key;
  plan_key_fill(&key, desc, shape, &context->tune);
  *plan = plan_cache_find(&context->plans, &key, shape->field);
  if (*plan) return ZKPOLY_OK;

  size_t pair_bytes = shape->pair_count * sizeof *shape->pairs;
  zkpoly_plan *created = NULL;
  TRY(allocate_zeroed(sizeof *created + pair_bytes, (void **)&created, error));
  created->context = context;
  created->references = 1;
  created->key = key;
  created->field = *shape->field;
  created->shape = *shape;
  created->shape.field = &created->field;
  if (shape->pairs) created->shape.pairs = memcpy(created->pairs, shape->pairs, pair_bytes);
  zkpoly_status status = operation_compile(context->main, &context->tune, &created->shape, &created->program, error);
  if (status != ZKPOLY_OK) {
    free(created);
    return status;
  }
  if (!shape->pairs) plan_cache_add(&context->plans, created);
  *plan = created;
  return ZKPOLY_OK;
}

zkpoly_status api_plan_create(zkpoly_context *context, const zkpoly_plan_desc *desc, zkpoly_plan **plan,
                              zkpoly_error *error) {
  REQUIRE(plan);
  *plan = NULL;
  REQUIRE(context);
  zkpoly_plan_desc ours;
  TRY(descriptor_read("desc", desc, &ours, sizeof ours, offsetof(zkpoly_plan_desc, field), error));
  if (!ours.field) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "desc.field is null");
  plan_shape shape;
  TRY(shape_check(&ours, &ours.field->field, &shape, error));
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(context->main, true, status, find_or_make(context, &ours, &shape, plan, error));
  return status;
}

static void free_program(program *p) {
  if (p) program_destroy(p);
  free(p);
}

zkpoly_status plan_cpu_program(const zkpoly_plan *plan, const program **compiled, zkpoly_error *error) {
  _Atomic(program *) *kept = &((zkpoly_plan *)plan)->cpu_program;
  if (!atomic_load(kept)) {
    program *made = NULL, *none = NULL;
    TRY(allocate_zeroed(sizeof *made, (void **)&made, error));
    zkpoly_status status = operation_compile(plan->context->cpu, &cpu_tuning, &plan->shape, made, error);
    // Another thread may have been first.
    if (status != ZKPOLY_OK || !atomic_compare_exchange_strong(kept, &none, made)) free_program(made);
    TRY(status);
  }
  *compiled = atomic_load(kept);
  return ZKPOLY_OK;
}

zkpoly_status api_plan_info(const zkpoly_plan *plan, zkpoly_plan_info *info, zkpoly_error *error) {
  REQUIRE(plan);
  const matrix *matrices = plan->shape.matrices;
  zkpoly_plan_info ours = {
      .input_bytes = matrices[ROLE_INPUT].bytes,
      .output_bytes = matrices[ROLE_OUTPUT].bytes,
      .coefficients_bytes = matrices[ROLE_COEFFICIENTS].bytes,
      .points_bytes = matrices[ROLE_POINTS].bytes,
      .openings_bytes = matrices[ROLE_OPENINGS].bytes,
      .workspace_bytes = program_workspace_bytes(&plan->program, true),
      .out_of_place_workspace_bytes = program_workspace_bytes(&plan->program, false),
  };
  return descriptor_write("info", info, &ours, sizeof ours, error);
}

void api_plan_destroy(zkpoly_plan *plan) {
  if (!plan || atomic_fetch_sub(&plan->references, 1) > 1) return;
  DESTROY_INSIDE(plan->context->main, program_destroy(&plan->program));
  if (plan->cpu_program) DESTROY_INSIDE(plan->context->cpu, free_program(plan->cpu_program));
  free(plan);
}
