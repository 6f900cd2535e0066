#ifndef ZKPOLY_CPU_CPU_H
#define ZKPOLY_CPU_CPU_H

#include "backend/backend.h"
#include "support/pool.h"

// Takes the best instruction set that the processor has, up to the one that ZKPOLY_CPU_LEVEL names. The pool outlives
// the backend.
zkpoly_status cpu_open(thread_pool *pool, backend **opened, zkpoly_error *error);

#endif
