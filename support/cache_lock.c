#include "support/cache_lock.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

bool cache_lock_take(cache_lock *lock) {
  const int here = getpid();
  for (int served = 0; (served = atomic_load(&lock->process)) != here; (void)sched_yield()) {
    if (served == -here || !atomic_compare_exchange_strong(&lock->process, &served, -here)) continue;
    const bool was_held = served && (served < 0 || pthread_mutex_trylock(&lock->mutex) != 0);
    lock->mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    (void)pthread_mutex_lock(&lock->mutex);
    atomic_store(&lock->process, here);
    return was_held;
  }
  (void)pthread_mutex_lock(&lock->mutex);
  return false;
}

void cache_lock_release(cache_lock *lock) { (void)pthread_mutex_unlock(&lock->mutex); }
