// Large blocks of host memory. Release them with free.
#ifndef ZKPOLY_SUPPORT_HOST_MEMORY_H
#define ZKPOLY_SUPPORT_HOST_MEMORY_H

#include "support/pool.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

// Aligned to a cache line, and in huge pages if it can fill one.
zkpoly_status host_allocate(uint64_t bytes, void **memory, zkpoly_error *error);
// Zeroes it on all threads, in a way that the compiler cannot drop.
void host_wipe(thread_pool *pool, void *memory, uint64_t bytes);

#endif
