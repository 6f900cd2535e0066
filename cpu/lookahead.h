// Describes the memory that kernels should fetch while they compute.
#ifndef ZKPOLY_CPU_LOOKAHEAD_H
#define ZKPOLY_CPU_LOOKAHEAD_H

#include "cpu/algebra.h"

// Data of up to this size is likely to be in a near cache already.
enum { CACHED_BYTES = 512 << 10 };

lookahead lookahead_of(const char *memory, uint64_t run_bytes, uint64_t stride, uint64_t runs);
// Nothing, if the tile is too scattered.
lookahead tile_lookahead(const algebra *a, const tile *shape, const char *memory);
// So that all is fetched within this many butterflies or terms.
void set_pace(lookahead *ahead, unsigned count, uint64_t steps);

#endif
