// Cuts memory into aligned pieces. Cutting an arena that starts at 0 measures what a layout needs.
#ifndef ZKPOLY_CPU_ARENA_H
#define ZKPOLY_CPU_ARENA_H

#include <stdlib.h>

#include "support/bits.h"
#include "support/host_memory.h"

typedef struct arena {
  uintptr_t next;
} arena;

static inline arena arena_at(void *memory) { return (arena){round_up((uintptr_t)memory, CACHE_LINE)}; }

// Allocates what the arena has measured, and points it there. Null if there is no memory.
static inline void *arena_allocate(arena *measured) {
  void *memory = aligned_alloc(CACHE_LINE, measured->next);
  *measured = arena_at(memory);
  return memory;
}

static inline void *arena_take(arena *from, size_t bytes) {
  void *piece = (void *)from->next;
  from->next += round_up(bytes, CACHE_LINE);
  return piece;
}

#endif
