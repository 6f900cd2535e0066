// Lets many threads read device memory at once, each through a stream and a pinned buffer that are kept for reuse.
#ifndef ZKPOLY_PLUGIN_READERS_H
#define ZKPOLY_PLUGIN_READERS_H

#include <pthread.h>
#include <stdatomic.h>

#include "backend/backend.h"

enum { READER_COUNT = 16 };

typedef struct reader {
  pthread_mutex_t turn;
  void *stream, *pinned;
} reader;

typedef struct readers {
  reader each[READER_COUNT];
  atomic_uint next;
} readers;

void readers_init(readers *all);

// These come between the backend's enter and leave.
zkpoly_status readers_download(readers *all, backend *gpu, const copy_region *region, zkpoly_error *error);
void readers_trim(readers *all, backend *gpu);
// Takes no lock, which after fork might be held for ever.
void readers_destroy(readers *all, backend *gpu);

#endif
