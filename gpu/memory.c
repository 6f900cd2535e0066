#include "gpu/memory.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/failure.h"

// The driver maps device memory in pages of this size.
enum { PAGE_BYTES = 2 << 20 };
// Tables are freed together once they add up to this, each counting for at least the second.
enum { MOST_RETIRED_BYTES = 16 << 20, LEAST_TABLE_BYTES = 1 << 10 };

// Memory whose owner is done with it, but which pending work may still use.
typedef struct retired_memory {
  struct retired_memory *next;
  void *memory;
  uint64_t bytes;
  bool pinned, secret;
} retired_memory;

// What the driver knows of a pointer; all zero for ordinary host memory.
typedef struct pointer_facts {
  unsigned type, managed;
  int ordinal;
  CUdeviceptr start;
  size_t bytes;
} pointer_facts;

static zkpoly_status find_pointer(gpu_device *device, const void *pointer, pointer_facts *facts, zkpoly_error *error) {
  *facts = (pointer_facts){0};
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&facts->type, &facts->managed, &facts->ordinal, &facts->start, &facts->bytes};
  return GPU_CALL(device, "look up a pointer", error, pointer_attributes, sizeof names / sizeof *names, names, values,
                  device_address(pointer));
}

static const char *space_name(uint32_t space) {
  if (space == ZKPOLY_SPACE_DEVICE) return "device";
  return space == ZKPOLY_SPACE_PINNED ? "pinned" : "host";
}

zkpoly_status gpu_check_buffer(backend *self, const char *name, const zkpoly_buffer *buffer, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  pointer_facts facts;
  TRY(find_pointer(device, buffer->data, &facts, error));
  uint32_t actual = ZKPOLY_SPACE_HOST;
  if (facts.type == CU_MEMORYTYPE_HOST) actual = ZKPOLY_SPACE_PINNED;
  if (facts.type == CU_MEMORYTYPE_DEVICE) actual = ZKPOLY_SPACE_DEVICE;

  bool host_can_reach = actual != ZKPOLY_SPACE_DEVICE || facts.managed;
  if (buffer->space == ZKPOLY_SPACE_HOST && host_can_reach) return ZKPOLY_OK;
  if (buffer->space != actual && !(facts.managed && buffer->space == ZKPOLY_SPACE_DEVICE)) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "%s (%p) is given as %s memory, but it is %s memory", name, buffer->data,
                space_name(buffer->space), space_name(actual));
  }
  if (!host_can_reach && facts.ordinal != device->ordinal) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "%s (%p) is on device %d, but the context uses device %d", name, buffer->data,
                facts.ordinal, device->ordinal);
  }
  uint64_t room = facts.start + facts.bytes - device_address(buffer->data);
  if (facts.bytes && buffer->bytes > room) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "%s is given as %" PRIu64 " bytes, but its allocation ends after %" PRIu64,
                name, buffer->bytes, room);
  }
  return ZKPOLY_OK;
}

static zkpoly_status check_allocation(gpu_device *device, CUresult result, uint32_t space, uint64_t bytes,
                                      zkpoly_error *error) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no room for %" PRIu64 " bytes of %s memory", bytes,
                space_name(space));
  }
  return driver_check(&device->cuda, result, "allocate memory", error);
}

zkpoly_status gpu_allocate_table(gpu_device *device, uint64_t bytes, void **table, zkpoly_error *error) {
  CUdeviceptr address = 0;
  TRY(check_allocation(device, device->cuda.allocate(&address, larger(bytes, 1)), ZKPOLY_SPACE_DEVICE, bytes, error));
  *table = device_pointer(address);
  return ZKPOLY_OK;
}

zkpoly_status gpu_finish_service(gpu_device *device, zkpoly_error *error) {
  return GPU_CALL(device, "finish its work", error, stream_synchronize, device->service_stream);
}

zkpoly_status gpu_upload_table(gpu_device *device, const void *host, uint64_t bytes, void **table,
                               zkpoly_error *error) {
  void *memory = NULL;
  TRY(gpu_allocate_table(device, bytes, &memory, error));
  copy_region region = {.to = memory, .from = host, .bytes = bytes, .lines = 1};
  zkpoly_status status = gpu_copy(&device->base, &region, device->service_stream, error);
  if (status == ZKPOLY_OK) status = gpu_finish_service(device, error);
  if (status == ZKPOLY_OK) {
    *table = memory;
  } else {
    gpu_free_table(device, memory);
  }
  return status;
}

zkpoly_status gpu_allocate(backend *self, uint32_t space, uint64_t bytes, void **memory, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  if (space == ZKPOLY_SPACE_DEVICE) return gpu_allocate_table(device, bytes, memory, error);
  // Ordinary host memory is served pinned too, which satisfies every use of it.
  CUresult result = device->cuda.allocate_pinned(memory, larger(bytes, 1), CU_MEMHOSTALLOC_PORTABLE);
  return check_allocation(device, result, space, bytes, error);
}

// Nothing here can be reported, and a step that fails must not stop the next.
static void release_now(gpu_device *device, const retired_memory *block) {
  if (block->pinned) {
    explicit_bzero(block->memory, block->bytes);
    (void)device->cuda.free_pinned(block->memory);
    return;
  }
  if (block->secret) {
    (void)gpu_clear(device, block->memory, block->bytes, device->service_stream, NULL);
    (void)gpu_finish_service(device, NULL);
  }
  (void)device->cuda.free(device_address(block->memory));
}

static zkpoly_status wait_for_device(gpu_device *device, zkpoly_error *error) {
  return driver_check(&device->cuda, device->cuda.context_synchronize(), "finish its work", error);
}

static void add_retired(gpu_device *device, retired_memory *block) {
  device->retired_bytes += larger(block->bytes, LEAST_TABLE_BYTES);
  block->next = atomic_load(&device->retired);
  while (!atomic_compare_exchange_weak(&device->retired, &block->next, block)) continue;
}

// The wait fails while a stream is being captured. Work may then be pending, so the memory stays for a later turn.
static zkpoly_status release_retired(gpu_device *device, bool is_last_turn, zkpoly_error *error) {
  retired_memory *list = atomic_exchange(&device->retired, NULL);
  zkpoly_status status = wait_for_device(device, error);
  while (list) {
    retired_memory *block = list;
    list = block->next;
    device->retired_bytes -= larger(block->bytes, LEAST_TABLE_BYTES);
    if (status == ZKPOLY_OK || status == ZKPOLY_DEVICE_LOST || is_last_turn) {
      release_now(device, block);
      free(block);
    } else {
      add_retired(device, block);
    }
  }
  return status;
}

static void retire(gpu_device *device, retired_memory block) {
  if (!block.memory || gpu_inherited(device)) return;
  pointer_facts facts;
  (void)find_pointer(device, block.memory, &facts, NULL);
  block.bytes = facts.start == device_address(block.memory) ? facts.bytes : 0;
  retired_memory *listed = malloc(sizeof *listed);
  if (!listed) {
    (void)wait_for_device(device, NULL);
    release_now(device, &block);
    return;
  }
  *listed = block;
  add_retired(device, listed);
  if (block.secret || device->retired_bytes > MOST_RETIRED_BYTES) (void)release_retired(device, false, NULL);
}

void gpu_free_table(gpu_device *device, void *table) { retire(device, (retired_memory){.memory = table}); }

void gpu_release(backend *self, uint32_t space, void *memory) {
  retire(gpu_of(self), (retired_memory){.memory = memory, .pinned = space != ZKPOLY_SPACE_DEVICE, .secret = true});
}

zkpoly_status gpu_pool_create(gpu_device *device, zkpoly_error *error) {
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->ordinal}};
  CUmemoryPool pool = NULL;
  TRY(GPU_CALL(device, "create a memory pool", error, pool_create, &pool, &properties));
  device->pool = pool;
  cuuint64_t keep_everything = UINT64_MAX;
  return GPU_CALL(device, "set up a memory pool", error, pool_set, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                  &keep_everything);
}

static zkpoly_status pool_idle_bytes(gpu_device *device, uint64_t *bytes, zkpoly_error *error) {
  cuuint64_t reserved = 0;
  cuuint64_t used = 0;
  TRY(GPU_CALL(device, "measure a pool", error, pool_get, device->pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
               &reserved));
  TRY(GPU_CALL(device, "measure a pool", error, pool_get, device->pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
  *bytes = reserved - smaller(used, reserved);
  return ZKPOLY_OK;
}

// Clearing each workspace on its return would slow every execute. Instead this borrows all the idle memory at once,
// in single pages, which fit any gap, so that the pool has no cause to grow.
static zkpoly_status clear_idle_pages(gpu_device *device, zkpoly_error *error) {
  uint64_t idle = 0;
  TRY(pool_idle_bytes(device, &idle, error));
  uint64_t count = idle / PAGE_BYTES;
  if (!count) return ZKPOLY_OK;
  void **pages = (void **)calloc(count, sizeof *pages);
  if (!pages)
    return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a list of %" PRIu64 " pages", count);
  zkpoly_status status = ZKPOLY_OK;
  for (uint64_t i = 0; i < count && status == ZKPOLY_OK; i++) {
    status = gpu_borrow(&device->base, PAGE_BYTES, device->service_stream, &pages[i], error);
    if (status == ZKPOLY_OK) status = gpu_clear(device, pages[i], PAGE_BYTES, device->service_stream, error);
  }
  for (uint64_t i = 0; i < count && pages[i]; i++) {
    (void)device->cuda.pool_free(device_address(pages[i]), device->service_stream);
  }
  free((void *)pages);
  TRY(status);
  return gpu_finish_service(device, error);
}

static zkpoly_status trim_locked(gpu_device *device, zkpoly_error *error) {
  uint64_t idle = 0;
  TRY(pool_idle_bytes(device, &idle, error));
  if (!idle && !atomic_load(&device->retired)) return ZKPOLY_OK;
  TRY(release_retired(device, false, error));
  TRY(clear_idle_pages(device, error));
  return GPU_CALL(device, "trim a pool", error, pool_trim, device->pool, 0);
}

zkpoly_status gpu_pool_trim(gpu_device *device, zkpoly_error *error) {
  pthread_mutex_lock(&device->trimming);
  zkpoly_status status = trim_locked(device, error);
  pthread_mutex_unlock(&device->trimming);
  return status;
}

void gpu_pool_destroy(gpu_device *device) {
  if (!device->pool) return;
  (void)release_retired(device, true, NULL);
  (void)clear_idle_pages(device, NULL);
  (void)device->cuda.pool_destroy(device->pool);
}

zkpoly_status gpu_free_bytes(backend *self, uint64_t *bytes, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  size_t unused = 0;
  size_t total = 0;
  uint64_t idle = 0;
  TRY(GPU_CALL(device, "measure free memory", error, memory_info, &unused, &total));
  TRY(pool_idle_bytes(device, &idle, error));
  *bytes = unused + idle;
  return ZKPOLY_OK;
}

// While any other stream is being captured, CUDA allows the pool's calls only in the relaxed mode.
zkpoly_status gpu_borrow(backend *self, uint64_t bytes, void *stream, void **memory, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  TRY(GPU_CALL(device, "relax the capture mode", error, exchange_capture_mode, &mode));
  CUdeviceptr address = 0;
  CUresult result = device->cuda.pool_allocate(&address, larger(bytes, 1), device->pool, stream);
  (void)device->cuda.exchange_capture_mode(&mode);
  TRY(check_allocation(device, result, ZKPOLY_SPACE_DEVICE, bytes, error));
  *memory = device_pointer(address);
  return ZKPOLY_OK;
}

void gpu_give_back(backend *self, void *memory, void *stream) {
  if (!memory) return;
  gpu_device *device = gpu_of(self);
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  const bool relaxed = device->cuda.exchange_capture_mode(&mode) == CUDA_SUCCESS;
  pthread_mutex_lock(&device->trimming);
  (void)device->cuda.pool_free(device_address(memory), stream);
  pthread_mutex_unlock(&device->trimming);
  if (relaxed) (void)device->cuda.exchange_capture_mode(&mode);
}

zkpoly_status gpu_copy(backend *self, const copy_region *region, void *stream, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  uint64_t bytes = region->bytes;
  uint64_t lines = region->lines;
  if (!bytes) return ZKPOLY_OK;
  if (lines > 1 && region->to_pitch == bytes && region->from_pitch == bytes) {
    bytes *= lines;
    lines = 1;
  }
  CUdeviceptr to = device_address(region->to);
  CUdeviceptr from = device_address(region->from);
  if (lines > 1 && larger(region->to_pitch, region->from_pitch) <= device->largest_pitch) {
    CUDA_MEMCPY2D request = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = from,
                             .srcPitch = region->from_pitch,
                             .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .dstDevice = to,
                             .dstPitch = region->to_pitch,
                             .WidthInBytes = bytes,
                             .Height = lines};
    return GPU_CALL(device, "copy memory", error, copy_lines, &request, stream);
  }
  for (uint64_t line = 0; line < lines; line++, to += region->to_pitch, from += region->from_pitch) {
    TRY(GPU_CALL(device, "copy memory", error, copy, to, from, bytes, stream));
  }
  return ZKPOLY_OK;
}

zkpoly_status gpu_clear(gpu_device *device, void *memory, uint64_t bytes, void *stream, zkpoly_error *error) {
  if (!bytes) return ZKPOLY_OK;
  return GPU_CALL(device, "clear memory", error, fill, device_address(memory), 0, bytes, stream);
}
