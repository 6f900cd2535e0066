#include "plugin/buffer.h"

#include "plugin/descriptor.h"

zkpoly_status check_space(const char *name, uint32_t space, zkpoly_error *error) {
  if (space <= ZKPOLY_SPACE_DEVICE) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_OPTION, "%s.space is %" PRIu32 "; it must be HOST (0), PINNED (1) or DEVICE (2)", name,
              space);
}

zkpoly_status buffer_take(const char *name, const zkpoly_buffer *buffer, uint64_t needed, unsigned alignment,
                          zkpoly_buffer *used, zkpoly_error *error) {
  *used = (zkpoly_buffer){0};
  TRY(check_space(name, buffer->space, error));
  if (buffer->reserved) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s.reserved is %" PRIu32 "; it must be 0", name, buffer->reserved);
  }
  if (!needed) return ZKPOLY_OK;
  if (!buffer->data) {
    return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s.data is null, but %" PRIu64 " bytes are needed", name, needed);
  }
  if (buffer->bytes < needed) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "%s.bytes is %" PRIu64 ", but %" PRIu64 " are needed", name, buffer->bytes,
                needed);
  }
  uintptr_t address = (uintptr_t)buffer->data;
  if (address % alignment) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "%s.data is %p; it must be aligned to %u bytes", name, buffer->data,
                alignment);
  }
  if (buffer->bytes > UINTPTR_MAX - address) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "%s.bytes is %" PRIu64 ", which from %p passes the end of the address space",
                name, buffer->bytes, buffer->data);
  }
  *used = (zkpoly_buffer){.data = buffer->data, .bytes = needed, .space = buffer->space};
  return ZKPOLY_OK;
}
