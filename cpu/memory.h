// Host memory, and workspaces that are kept between runs so that their pages stay mapped. Any thread may call.
#ifndef ZKPOLY_CPU_MEMORY_H
#define ZKPOLY_CPU_MEMORY_H

#include <stdatomic.h>

#include "support/host_memory.h"

// Starts zeroed.
typedef struct workspace_store {
  _Atomic(void *) idle[64];
} workspace_store;

zkpoly_status workspace_borrow(workspace_store *store, uint64_t bytes, void **memory, zkpoly_error *error);
void workspace_give_back(workspace_store *store, void *memory);
void workspace_trim(workspace_store *store);

#endif
