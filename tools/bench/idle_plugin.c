// The real plugin, except that its forward transforms report success and do nothing.
#include <dlfcn.h>
#include <stddef.h>

#include "plugin/zkpoly.h"

static const zkpoly_api *real;
static uint32_t last_operation;

static zkpoly_status plan_create(zkpoly_context *context, const zkpoly_plan_desc *desc, zkpoly_plan **plan,
                                 zkpoly_error *error) {
  last_operation = desc->operation;
  return real->plan_create(context, desc, plan, error);
}

static zkpoly_status execute(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_error *error) {
  return last_operation == ZKPOLY_OP_NTT ? ZKPOLY_OK : real->execute(plan, args, error);
}

__attribute__((visibility("default"))) const zkpoly_api *zkpoly_get_api(uint32_t version) {
  void *library = dlopen("libzkpoly.so", RTLD_NOW);
  if (!library) return NULL;
  real = ((zkpoly_get_api_function)dlsym(library, "zkpoly_get_api"))(version);
  static zkpoly_api api;
  api = *real;
  api.plan_create = plan_create;
  api.execute = execute;
  return &api;
}
