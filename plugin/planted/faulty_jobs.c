// Stands between the plugin and either backend, in a library for tests, and spoils jobs as ZKPOLY_PLANTED says.
#include <stdlib.h>
#include <string.h>

#include "backend/backend.h"
#include "support/pool.h"

typedef struct faulty_functions {
  backend_functions table;
  const backend_functions *real;
} faulty_functions;

static void narrow(job_view *view, unsigned element_bytes) {
  const uint64_t wrap = (UINT64_C(1) << 32) / element_bytes;
  view->row_stride %= wrap;
  view->column_stride %= wrap;
}

static zkpoly_status prepare(backend *self, const job *work, step **prepared, zkpoly_error *error) {
  const char *fault = getenv("ZKPOLY_PLANTED");
  job spoilt = *work;
  if (fault && strcmp(fault, "root") == 0) spoilt.root = element_invert(work->field, work->root);
  if (fault && strcmp(fault, "input-offset") == 0) narrow(&spoilt.a, work->field->element_bytes);
  if (fault && strcmp(fault, "output-offset") == 0) narrow(&spoilt.out, work->field->element_bytes);
  return ((const faulty_functions *)self->call)->real->prepare(self, &spoilt, prepared, error);
}

static zkpoly_status plant(zkpoly_status status, backend **opened, faulty_functions *functions) {
  if (status != ZKPOLY_OK) return status;
  *functions = (faulty_functions){*(*opened)->call, (*opened)->call};
  functions->table.prepare = prepare;
  (*opened)->call = &functions->table;
  return ZKPOLY_OK;
}

zkpoly_status __real_cpu_open(thread_pool *pool, backend **opened, zkpoly_error *error);
zkpoly_status __wrap_cpu_open(thread_pool *pool, backend **opened, zkpoly_error *error) {
  static faulty_functions functions;
  return plant(__real_cpu_open(pool, opened, error), opened, &functions);
}

zkpoly_status __real_gpu_open(int32_t device, backend **opened, zkpoly_error *error);
zkpoly_status __wrap_gpu_open(int32_t device, backend **opened, zkpoly_error *error) {
  static faulty_functions functions;
  return plant(__real_gpu_open(device, opened, error), opened, &functions);
}
