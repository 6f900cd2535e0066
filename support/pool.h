// A context's host threads, shared by the CPU backend, staging and verification.
#ifndef ZKPOLY_SUPPORT_POOL_H
#define ZKPOLY_SUPPORT_POOL_H

#include "plugin/zkpoly.h"

typedef struct thread_pool thread_pool;

// `worker` is below pool_threads, and no two tasks of one pool_run have the same worker at the same time.
typedef void (*pool_task)(void *argument, uint64_t index, unsigned worker);

// `threads` counts the caller; 0 means the processors available.
zkpoly_status pool_create(unsigned threads, thread_pool **pool, zkpoly_error *error);
void pool_destroy(thread_pool *pool);
unsigned pool_threads(const thread_pool *pool);

// Runs the task for each index below `count`, on the calling thread and on whichever workers are idle, and returns
// when all are done. It cannot fail: where there are no workers, as after fork, the caller does everything.
void pool_run(thread_pool *pool, uint64_t count, pool_task task, void *argument);

#endif
