// Checks on the caller's buffers.
#ifndef ZKPOLY_PLUGIN_BUFFER_H
#define ZKPOLY_PLUGIN_BUFFER_H

#include <stdbool.h>

#include "plugin/zkpoly.h"

static inline bool buffer_given(const zkpoly_buffer *buffer) {
  return buffer->data || buffer->bytes || buffer->space || buffer->reserved;
}

zkpoly_status check_space(const char *name, uint32_t space, zkpoly_error *error);

// Writes the first `needed` bytes of the buffer to `used`, or all zeros if that is none. It does not ask the driver.
zkpoly_status buffer_take(const char *name, const zkpoly_buffer *buffer, uint64_t needed, unsigned alignment,
                          zkpoly_buffer *used, zkpoly_error *error);

static inline bool buffers_overlap(const zkpoly_buffer *a, const zkpoly_buffer *b) {
  uintptr_t first = (uintptr_t)a->data;
  uintptr_t second = (uintptr_t)b->data;
  return a->bytes && b->bytes && first < second + b->bytes && second < first + a->bytes;
}

#endif
