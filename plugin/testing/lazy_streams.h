// The stand-in driver finishes work as it is enqueued, which hides a missing wait between streams. This puts work off
// until something waits for it, except in one stream, which runs as far ahead as its own waits allow.
#ifndef ZKPOLY_PLUGIN_TESTING_LAZY_STREAMS_H
#define ZKPOLY_PLUGIN_TESTING_LAZY_STREAMS_H

#include "backend/backend.h"

// For one backend and one thread at a time. Stopping asserts that no work is left.
void lazy_streams_start(backend *gpu, void *eager_stream);
void lazy_streams_stop(backend *gpu);

#endif
