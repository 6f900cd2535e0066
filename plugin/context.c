#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "plugin/descriptor.h"
#include "plugin/entries.h"
#include "plugin/objects.h"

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
  if (desc->device_count > 1) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "device_count is %" PRIu64 "; the limit is 1", desc->device_count);
  }
  if (desc->device_count && !desc->devices) {
    return FAIL(error, ZKPOLY_NULL_ARGUMENT, "devices is null, but device_count is %" PRIu64, desc->device_count);
  }
  if (desc->devices && !desc->device_count) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "device_count is 0, but devices is set; it must be 1");
  }
  if (desc->devices && desc->devices[0] < 0) {
    return FAIL(error, ZKPOLY_BAD_INDEX, "devices[0] is %" PRId32 "; device numbers start at 0", desc->devices[0]);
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
  readers_init(&context->readers);
  return staging_create(context->gpu, context->pool, &context->tune.piece_bytes, &context->staging, error);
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
  TRY(add_table_bytes(context->gpu, &ours.table_bytes, error));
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
  zkpoly_status status = ZKPOLY_OK;
  if (context->gpu) INSIDE(context->gpu, true, status, trim_gpu(context, error));
  TRY(status);
  if (context->cpu) INSIDE(context->cpu, true, status, context->cpu->call->trim(context->cpu, error));
  return status;
}

void api_context_destroy(zkpoly_context *context) {
  if (!context) return;
  if (context->gpu) {
    DESTROY_INSIDE(context->gpu, (staging_destroy(context->staging), readers_destroy(&context->readers, context->gpu)));
    context->gpu->call->close(context->gpu);
  }
  if (context->cpu) context->cpu->call->close(context->cpu);
  if (context->pool) pool_destroy(context->pool);
  free(context);
}
