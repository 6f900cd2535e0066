// Compiled kernels on disk. Any failure is a miss, and any number of processes may share the folder.
#ifndef ZKPOLY_GPU_COMPILER_CACHE_H
#define ZKPOLY_GPU_COMPILER_CACHE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cache_key {
  unsigned char bytes[32];
} cache_key;

// Its holder frees `data`.
typedef struct kernel_image {
  void *data;
  size_t bytes;
} kernel_image;

// True only for exactly what was written under this key.
bool cache_read(const cache_key *key, kernel_image *image);
void cache_write(const cache_key *key, kernel_image image);

#endif
