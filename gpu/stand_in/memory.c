// The stand-in's memory. It comes from malloc, so that AddressSanitizer checks the kernels' accesses.
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gpu/stand_in/grid.h"
#include "gpu/stand_in/state.h"
#include "support/bits.h"

enum { ALIGNMENT = 256, POOL_PAGE = 2 << 20 };

// A vast allocation costs only the pages that are used, so it is neither poisoned nor checked for being cleared.
static bool is_vast(size_t bytes) { return bytes >> 32; }

static void *obtain(size_t bytes) {
  void *start = NULL;
  if (!is_vast(bytes)) return posix_memalign(&start, ALIGNMENT, bytes) ? NULL : memset(start, POISON, bytes);
  start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return NULL;
  (void)madvise(start, bytes, MADV_NOHUGEPAGE);
  return start;
}

static void relinquish(void *start, size_t bytes) {
  if (is_vast(bytes)) {
    (void)munmap(start, bytes);
  } else {
    free(start);
  }
}

// A pool only keeps accounts. It is clean once all that it reserves has come back zeroed.
struct CUmemPoolHandle_st {
  uint64_t reserved, used, returned_clean;
  bool dirty;
};

typedef struct allocation {
  unsigned char *start;
  size_t bytes;
  CUmemorytype type;
  int ordinal;
  CUmemoryPool pool;
} allocation;

static void *allocations; // a tsearch tree

static int compare_ranges(const void *left, const void *right) {
  const allocation *a = left;
  const allocation *b = right;
  if ((uintptr_t)a->start + a->bytes <= (uintptr_t)b->start) return -1;
  return (uintptr_t)b->start + b->bytes <= (uintptr_t)a->start;
}

static allocation *find(CUdeviceptr address) {
  allocation key = {.start = device_pointer(address), .bytes = 1};
  allocation **node = (allocation **)tfind(&key, &allocations, compare_ranges);
  return node ? *node : NULL;
}

// Memory that the driver does not know is pageable, and has no known end.
static bool fits(CUdeviceptr address, size_t bytes) {
  const allocation *found = find(address);
  return !found || bytes <= device_address(found->start) + found->bytes - address;
}

static uint64_t room(void) {
  return (settings.memory_mb << 20) - smaller(counts.device_bytes, settings.memory_mb << 20);
}

static CUresult create(size_t bytes, CUmemorytype type, CUmemoryPool pool, CUdeviceptr *address) {
  if (!bytes) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > settings.memory_mb << 20 && (type == CU_MEMORYTYPE_DEVICE || bytes >> 36))
    return CUDA_ERROR_OUT_OF_MEMORY;
  uint64_t growth = type == CU_MEMORYTYPE_DEVICE ? bytes : 0;
  if (pool) growth = larger(round_up(pool->used + bytes, POOL_PAGE), pool->reserved) - pool->reserved;
  void *start = growth > room() ? NULL : obtain(bytes);
  if (!start) return CUDA_ERROR_OUT_OF_MEMORY;
  allocation *made = create_object(sizeof *made);
  if (made) *made = (allocation){start, bytes, type, current_context()->ordinal, pool};
  if (!made || !tsearch(made, &allocations, compare_ranges)) {
    (void)destroy_object(made);
    relinquish(start, bytes);
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
  counts.device_bytes += growth;
  if (pool) {
    pool->reserved += growth;
    pool->used += bytes;
  }
  *address = device_address(start);
  return CUDA_SUCCESS;
}

static CUresult destroy(CUdeviceptr address, CUmemorytype type) {
  allocation *found = find(address);
  if (!found || device_address(found->start) != address || found->type != type) return CUDA_ERROR_INVALID_VALUE;
  bool dirty =
      !is_vast(found->bytes) && (found->start[0] || memcmp(found->start, found->start + 1, found->bytes - 1) != 0);
  CUmemoryPool pool = found->pool;
  if (pool) {
    pool->used -= found->bytes;
    pool->returned_clean = dirty ? 0 : pool->returned_clean + found->bytes;
    pool->dirty = dirty || (pool->dirty && pool->returned_clean < pool->reserved);
  } else {
    counts.dirty_releases += dirty;
    if (type == CU_MEMORYTYPE_DEVICE) counts.device_bytes -= found->bytes;
  }
  tdelete(found, &allocations, compare_ranges);
  relinquish(found->start, found->bytes);
  return destroy_object(found);
}

CUresult stand_in_memory_info(size_t *unused, size_t *total) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  *unused = room();
  *total = settings.memory_mb << 20;
  return CUDA_SUCCESS;
}

CUresult stand_in_allocate(CUdeviceptr *address, size_t bytes) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  return create(bytes, CU_MEMORYTYPE_DEVICE, NULL, address);
}

CUresult stand_in_free(CUdeviceptr address) {
  BEGIN(UNSAFE);
  return destroy(address, CU_MEMORYTYPE_DEVICE);
}

CUresult stand_in_allocate_pinned(void **memory, size_t bytes, unsigned flags) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  if (flags & ~(unsigned)CU_MEMHOSTALLOC_PORTABLE) return CUDA_ERROR_NOT_SUPPORTED;
  CUdeviceptr address = 0;
  CUresult result = create(bytes, CU_MEMORYTYPE_HOST, NULL, &address);
  *memory = device_pointer(address);
  return result;
}

CUresult stand_in_free_pinned(void *memory) {
  BEGIN(UNSAFE);
  return destroy(device_address(memory), CU_MEMORYTYPE_HOST);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is CUDA's.
CUresult stand_in_pointer_attributes(unsigned count, CUpointer_attribute *names, void **values, CUdeviceptr address) {
  BEGIN(MAY_FAIL);
  const allocation *found = find(address);
  allocation facts = found ? *found : (allocation){0};
  for (unsigned i = 0; i < count; i++) {
    switch (names[i]) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)values[i] = facts.type;
        break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)values[i] = 0;
        break;
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)values[i] = facts.ordinal;
        break;
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)values[i] = device_address(facts.start);
        break;
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)values[i] = facts.bytes;
        break;
      default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
  }
  return CUDA_SUCCESS;
}

CUresult stand_in_pool_create(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  if (properties->location.id != current_context()->ordinal) return CUDA_ERROR_INVALID_VALUE;
  *pool = create_object(sizeof **pool);
  return *pool ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static void shrink(CUmemoryPool pool, uint64_t kept) {
  if (kept >= pool->reserved) return;
  counts.dirty_releases += pool->dirty;
  counts.device_bytes -= pool->reserved - kept;
  *pool = (struct CUmemPoolHandle_st){.reserved = kept, .used = pool->used};
}

CUresult stand_in_pool_destroy(CUmemoryPool pool) {
  BEGIN(UNSAFE);
  shrink(pool, 0);
  return destroy_object(pool);
}

CUresult stand_in_pool_set(CUmemoryPool pool, CUmemPool_attribute name, void *value) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  bool keeps_everything = name == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && *(cuuint64_t *)value == UINT64_MAX;
  return pool && keeps_everything ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult stand_in_pool_get(CUmemoryPool pool, CUmemPool_attribute name, void *value) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  bool reserved = name == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
  if (!reserved && name != CU_MEMPOOL_ATTR_USED_MEM_CURRENT) return CUDA_ERROR_NOT_SUPPORTED;
  *(cuuint64_t *)value = reserved ? pool->reserved : pool->used;
  return CUDA_SUCCESS;
}

CUresult stand_in_pool_trim(CUmemoryPool pool, size_t kept) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  shrink(pool, round_up(larger(kept, pool->used), POOL_PAGE));
  return CUDA_SUCCESS;
}

CUresult stand_in_pool_allocate(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream) {
  BEGIN(MAY_FAIL | IN_CONTEXT | UNSAFE);
  if (check_stream(stream) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_HANDLE;
  return create(bytes, CU_MEMORYTYPE_DEVICE, pool, address);
}

CUresult stand_in_pool_free(CUdeviceptr address, CUstream stream) {
  BEGIN(UNSAFE);
  if (check_stream(stream) != CUDA_SUCCESS) return CUDA_ERROR_INVALID_HANDLE;
  return destroy(address, CU_MEMORYTYPE_DEVICE);
}

CUresult stand_in_copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  if (!fits(to, bytes) || !fits(from, bytes)) return CUDA_ERROR_INVALID_VALUE;
  memmove(device_pointer(to), device_pointer(from), bytes);
  return check_stream(stream);
}

CUresult stand_in_copy_lines(const CUDA_MEMCPY2D *request, CUstream stream) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  size_t bytes = request->WidthInBytes;
  size_t to_pitch = request->dstPitch;
  size_t from_pitch = request->srcPitch;
  if (smaller(to_pitch, from_pitch) < bytes || larger(to_pitch, from_pitch) > INT32_MAX ||
      !fits(request->dstDevice, (request->Height - 1) * to_pitch + bytes) ||
      !fits(request->srcDevice, (request->Height - 1) * from_pitch + bytes)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  for (size_t line = 0; line < request->Height; line++) {
    memmove(device_pointer(request->dstDevice + line * to_pitch),
            device_pointer(request->srcDevice + line * from_pitch), bytes);
  }
  return check_stream(stream);
}

CUresult stand_in_fill(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream) {
  BEGIN(MAY_FAIL | IN_CONTEXT);
  if (!find(address) || !fits(address, bytes)) return CUDA_ERROR_INVALID_VALUE;
  // Dropped pages read as zero.
  bool dropped =
      !value && is_vast(bytes) && bytes % POOL_PAGE == 0 && !madvise(device_pointer(address), bytes, MADV_DONTNEED);
  if (!dropped) memset(device_pointer(address), value, bytes);
  return check_stream(stream);
}
