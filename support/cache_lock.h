// A recursive lock that still works in a child after fork, where the thread that held it may not exist.
#ifndef ZKPOLY_SUPPORT_CACHE_LOCK_H
#define ZKPOLY_SUPPORT_CACHE_LOCK_H

#include <pthread.h>
#include <stdbool.h>

// All zero to begin with.
typedef struct cache_lock {
  pthread_mutex_t mutex;
  _Atomic int process; // whose threads the mutex serves; negated while one of them sets it up
} cache_lock;

// True if a fork cut its last holder short. What it guards may then be half changed, and must be forgotten.
bool cache_lock_take(cache_lock *lock);
void cache_lock_release(cache_lock *lock);

#endif
