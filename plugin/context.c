#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "plugin/descriptor.h"
#include "plugin/entries.h"
#include "plugin/objects.h"
#include "support/bits.h"

enum { MAX_THREADS = 4096, CONTEXT_FLAGS = ZKPOLY_CONTEXT_VERIFY | ZKPOLY_CONTEXT_ENVIRONMENT };

zkpoly_status api_device_count(uint32_t *count, zkpoly_error *error) {
  REQUIRE(count);
  *count = 0;
  return gpu_count(count, error);
}

zkpoly_status api_device_info(int32_t device, zkpoly_device_info *info, zkpoly_error *error) {
  REQUIRE(info);
  zkpoly_device_info ours = {0};
  TRY(gpu_describe(device, &ours, error));
  return descriptor_write("info", info, &ours, sizeof ours, error);
}

static zkpoly_status check_context_desc(const zkpoly_context_desc *desc, zkpoly_error *error) {
  if (desc->flags & ~(uint32_t)CONTEXT_FLAGS) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "flags is 0x%" PRIx32 ", but a context takes only the bits 0x%x", desc->flags,
                CONTEXT_FLAGS);
  }
  if (desc->backend > ZKPOLY_BACKEND_CUDA) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "backend is %" PRIu32 "; it must be AUTO (0), CPU (1) or CUDA (2)",
                desc->backend);
  }
  if (desc->threads > MAX_THREADS) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "threads is %" PRIu32 "; the limit is %d", desc->threads, MAX_THREADS);
  }
  if (desc->device_count > ZKPOLY_MAX_DEVICES) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "device_count is %" PRIu64 "; the limit is %d", desc->device_count,
                ZKPOLY_MAX_DEVICES);
  }
  if (desc->device_count && !desc->devices) {
    return FAIL(error, ZKPOLY_NULL_ARGUMENT, "devices is null, but device_count is %" PRIu64, desc->device_count);
  }
  if (desc->devices && !desc->device_count) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "device_count is 0, but devices is set; it must be at least 1");
  }
  for (unsigned i = 0; i < desc->device_count; i++) {
    if (desc->devices[i] >= 0) continue;
    return FAIL(error, ZKPOLY_BAD_INDEX, "devices[%u] is %" PRId32 "; device numbers start at 0", i, desc->devices[i]);
  }
  return ZKPOLY_OK;
}

static zkpoly_status apply_environment(zkpoly_context_desc *desc, zkpoly_error *error) {
  const char *choice = getenv("ZKPOLY_BACKEND");
  if (desc->backend == ZKPOLY_BACKEND_AUTO && choice && *choice) {
    if (strcasecmp(choice, "cpu") == 0) {
      desc->backend = ZKPOLY_BACKEND_CPU;
    } else if (strcasecmp(choice, "cuda") == 0) {
      desc->backend = ZKPOLY_BACKEND_CUDA;
    } else if (strcasecmp(choice, "auto") != 0) {
      return FAIL(error, ZKPOLY_BAD_OPTION, "ZKPOLY_BACKEND is \"%.64s\"; it must be auto, cpu or cuda", choice);
    }
  }
  const char *verify = getenv("ZKPOLY_VERIFY");
  if (verify && *verify && strcmp(verify, "0") != 0) {
    if (strcmp(verify, "1") != 0) {
      return FAIL(error, ZKPOLY_BAD_OPTION, "ZKPOLY_VERIFY is \"%.64s\"; it must be 0 or 1", verify);
    }
    desc->flags |= ZKPOLY_CONTEXT_VERIFY;
  }
  return ZKPOLY_OK;
}

static zkpoly_status add_device(zkpoly_context *context, zkpoly_context *member, zkpoly_error *error) {
  context->devices[context->device_count++] = member;
  readers_init(&member->readers);
  return staging_create(member->gpu, member->pool, &member->tune.piece_bytes, &member->staging, error);
}

static zkpoly_status open_further_device(zkpoly_context *context, int32_t device, zkpoly_error *error) {
  zkpoly_context *member = NULL;
  TRY(allocate_zeroed(sizeof *member, (void **)&member, error));
  zkpoly_status status = gpu_open(device, &member->gpu, error);
  if (status != ZKPOLY_OK) {
    free(member);
    return status;
  }
  member->main = member->gpu;
  member->pool = context->pool;
  member->tune = context->tune;
  member->device = device;
  member->memory_budget = context->memory_budget;
  return add_device(context, member, error);
}

static zkpoly_status open_backends(zkpoly_context *context, const zkpoly_context_desc *desc, zkpoly_error *error) {
  TRY(pool_create(desc->threads, &context->pool, error));
  context->device = -1;
  if (desc->backend != ZKPOLY_BACKEND_CPU) {
    int32_t device = desc->devices ? desc->devices[0] : 0;
    backend *gpu = NULL;
    zkpoly_status status = gpu_open(device, &gpu, &context->reason);
    if (status == ZKPOLY_OK) {
      context->gpu = gpu;
      context->device = device;
      context->reason.message[0] = 0;
    } else if (desc->backend == ZKPOLY_BACKEND_CUDA || status == ZKPOLY_BAD_INDEX) {
      return FAIL(error, status, "%s", context->reason.message);
    }
  }
  if (desc->backend != ZKPOLY_BACKEND_CUDA) TRY(cpu_open(context->pool, &context->cpu, error));
  context->main = context->gpu ? context->gpu : context->cpu;
  context->tune = context->gpu ? gpu_tuning : cpu_tuning;
  if (!context->gpu) return ZKPOLY_OK;
  TRY(add_device(context, context, error));
  for (unsigned i = 1; i < desc->device_count; i++) TRY(open_further_device(context, desc->devices[i], error));
  return context->device_count > 1 ? pool_create(context->device_count, &context->feeders, error) : ZKPOLY_OK;
}

zkpoly_status api_context_create(const zkpoly_context_desc *desc, zkpoly_context **context, zkpoly_error *error) {
  REQUIRE(context);
  *context = NULL;
  zkpoly_context_desc ours = {0};
  if (desc) TRY(descriptor_read("desc", desc, &ours, sizeof ours, offsetof(zkpoly_context_desc, devices), error));
  TRY(check_context_desc(&ours, error));
  if (ours.flags & ZKPOLY_CONTEXT_ENVIRONMENT) TRY(apply_environment(&ours, error));

  zkpoly_context *created = NULL;
  TRY(allocate_zeroed(sizeof *created, (void **)&created, error));
  created->memory_budget = ours.memory_budget;
  created->verifies = ours.flags & ZKPOLY_CONTEXT_VERIFY;
  zkpoly_status status = open_backends(created, &ours, error);
  if (status == ZKPOLY_OK) {
    *context = created;
  } else {
    api_context_destroy(created);
  }
  return status;
}

static zkpoly_status add_table_bytes(backend *owner, uint64_t *bytes, zkpoly_error *error) {
  if (!owner) return ZKPOLY_OK;
  int token = 0;
  TRY(owner->call->enter(owner, true, &token, error));
  *bytes += owner->call->table_bytes(owner);
  owner->call->leave(owner, token);
  return ZKPOLY_OK;
}

zkpoly_status api_context_info(const zkpoly_context *context, zkpoly_context_info *info, zkpoly_error *error) {
  REQUIRE(context);
  zkpoly_context_info ours = {
      .backend = context->gpu ? ZKPOLY_BACKEND_CUDA : ZKPOLY_BACKEND_CPU,
      .threads = pool_threads(context->pool),
      .device = context->device,
      .cpu_executions = atomic_load(&context->cpu_executions),
      .cuda_executions = atomic_load(&context->cuda_executions),
  };
  for (unsigned i = 0; i < context->device_count; i++) {
    TRY(add_table_bytes(context->devices[i]->gpu, &ours.table_bytes, error));
    ours.peak_staging_bytes = larger(ours.peak_staging_bytes, staging_peak_bytes(context->devices[i]->staging));
  }
  TRY(add_table_bytes(context->cpu, &ours.table_bytes, error));
  memcpy(ours.description, context->main->description, sizeof ours.description);
  memcpy(ours.reason, context->reason.message, sizeof ours.reason);
  return descriptor_write("info", info, &ours, sizeof ours, error);
}

static zkpoly_status trim_gpu(zkpoly_context *context, zkpoly_error *error) {
  staging_trim(context->staging);
  readers_trim(&context->readers, context->gpu);
  return context->gpu->call->trim(context->gpu, error);
}

zkpoly_status api_context_trim(zkpoly_context *context, zkpoly_error *error) {
  REQUIRE(context);
  plan_cache_clear(&context->plans);
  zkpoly_status status = ZKPOLY_OK;
  for (unsigned i = 0; i < context->device_count; i++) {
    INSIDE(context->devices[i]->gpu, true, status, trim_gpu(context->devices[i], error));
    TRY(status);
  }
  if (context->cpu) INSIDE(context->cpu, true, status, context->cpu->call->trim(context->cpu, error));
  return status;
}

static void close_gpu(zkpoly_context *context) {
  DESTROY_INSIDE(context->gpu, (staging_destroy(context->staging), readers_destroy(&context->readers, context->gpu)));
  context->gpu->call->close(context->gpu);
}

void api_context_destroy(zkpoly_context *context) {
  if (!context) return;
  plan_cache_clear(&context->plans);
  pool_destroy(context->feeders);
  for (unsigned i = 1; i < context->device_count; i++) {
    close_gpu(context->devices[i]);
    free(context->devices[i]);
  }
  if (context->gpu) close_gpu(context);
  if (context->cpu) context->cpu->call->close(context->cpu);
  if (context->pool) pool_destroy(context->pool);
  free(context);
}
