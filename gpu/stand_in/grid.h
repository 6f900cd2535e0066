// Runs a kernel's grid on the calling thread.
#ifndef ZKPOLY_GPU_STAND_IN_GRID_H
#define ZKPOLY_GPU_STAND_IN_GRID_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_THREADS = 1024, POISON = 0xa5 };

typedef struct host_kernel {
  const char *symbol; // null past the last
  void (*run)(const void *arguments);
  unsigned most_threads, argument_bytes;
} host_kernel;

typedef struct grid {
  const host_kernel *kernel;
  const void *arguments;
  unsigned blocks, threads, shared_bytes;
  uint64_t seed;
} grid;

// False if the grid deadlocked or wrote past its shared memory. One call at a time.
bool grid_run(const grid *launch);

#endif
