// Random field elements for benchmarks. Each call gives other values.
#ifndef ZKPOLY_TOOLS_BENCH_RANDOM_DATA_H
#define ZKPOLY_TOOLS_BENCH_RANDOM_DATA_H

#include <stddef.h>

#include "tools/common/session.h"

void random_elements(const zkpoly_field_info *field, uint32_t *words, size_t count);

// Fills a buffer of any size and space at about the speed of a copy within that space.
zkpoly_status random_fill(const session *host, zkpoly_stream *stream, const zkpoly_field_info *field,
                          zkpoly_buffer buffer, zkpoly_error *error);

static inline zkpoly_buffer buffer_part(zkpoly_buffer whole, uint64_t offset, uint64_t bytes) {
  return (zkpoly_buffer){.data = (char *)whole.data + offset, .bytes = bytes, .space = whole.space};
}

#endif
