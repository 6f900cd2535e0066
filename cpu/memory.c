#include "cpu/memory.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/arena.h"
#include "support/failure.h"

#define SLOTS(store) (sizeof(store)->idle / sizeof(store)->idle[0])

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
