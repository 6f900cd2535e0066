#include "cpu/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cpu/arena.h"
#include "support/failure.h"

enum { HUGE_PAGE = 2 << 20 };

#define SLOTS(store) (sizeof(store)->idle / sizeof(store)->idle[0])

zkpoly_status host_allocate(uint64_t bytes, void **memory, zkpoly_error *error) {
  bool huge = bytes >= HUGE_PAGE;
  if (bytes > PTRDIFF_MAX || posix_memalign(memory, huge ? HUGE_PAGE : CACHE_LINE, larger(bytes, 1))) {
    return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "could not allocate %" PRIu64 " bytes of host memory", bytes);
  }
  // A transform's rows are far apart, and with small pages each would miss the TLB.
  if (huge) (void)madvise(*memory, bytes, MADV_HUGEPAGE);
  return ZKPOLY_OK;
}

// A workspace follows a cache line that holds its size. It has held the caller's data, which may be secret.
static void free_workspace(void *block) {
  if (block) explicit_bzero((char *)block + CACHE_LINE, *(uint64_t *)block);
  free(block);
}

zkpoly_status workspace_borrow(workspace_store *store, uint64_t bytes, void **memory, zkpoly_error *error) {
  void *block = NULL;
  for (size_t i = 0; i < SLOTS(store) && !block; i++) {
    if (atomic_load(&store->idle[i])) block = atomic_exchange(&store->idle[i], NULL);
  }
  if (!block || *(uint64_t *)block < bytes) {
    free_workspace(block);
    TRY(host_allocate(larger(bytes, bytes + CACHE_LINE), &block, error));
    *(uint64_t *)block = bytes;
  }
  *memory = (char *)block + CACHE_LINE;
  return ZKPOLY_OK;
}

void workspace_give_back(workspace_store *store, void *memory) {
  if (!memory) return;
  void *block = (char *)memory - CACHE_LINE;
  for (size_t i = 0; i < SLOTS(store); i++) {
    void *empty = NULL;
    if (atomic_compare_exchange_strong(&store->idle[i], &empty, block)) return;
  }
  free_workspace(block);
}

void workspace_trim(workspace_store *store) {
  for (size_t i = 0; i < SLOTS(store); i++) free_workspace(atomic_exchange(&store->idle[i], NULL));
}
