#include "plugin/descriptor.h"

#include <stdlib.h>
#include <string.h>

#include "support/bits.h"

enum { MAX_DESCRIPTOR_BYTES = 4096 };

static zkpoly_status read_size(const char *name, const void *theirs, size_t our_size, size_t first_wide_member,
                               uint32_t *size, zkpoly_error *error) {
  if (!theirs) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s is null", name);
  memcpy(size, theirs, sizeof *size);
  unsigned unit = *size > first_wide_member ? sizeof(uint64_t) : sizeof(uint32_t);
  if (*size == 0 || *size > MAX_DESCRIPTOR_BYTES || *size % unit) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s.size is %" PRIu32 "; set it to the struct's sizeof, which here is %zu",
                name, *size, our_size);
  }
  return ZKPOLY_OK;
}

zkpoly_status descriptor_read(const char *name, const void *theirs, void *ours, size_t our_size,
                              size_t first_wide_member, zkpoly_error *error) {
  uint32_t size = 0;
  TRY(read_size(name, theirs, our_size, first_wide_member, &size, error));
  for (size_t i = our_size; i < size; i++) {
    if (((const uint8_t *)theirs)[i]) {
      return FAIL(error, ZKPOLY_BAD_OPTION,
                  "%s has a nonzero byte at offset %zu, but this library knows only %zu bytes", name, i, our_size);
    }
  }
  if (size < our_size) memset(ours, 0, our_size);
  memcpy(ours, theirs, smaller(size, our_size));
  uint32_t filled = (uint32_t)our_size;
  memcpy(ours, &filled, sizeof filled);
  return ZKPOLY_OK;
}

zkpoly_status descriptor_write(const char *name, void *theirs, const void *ours, size_t our_size, zkpoly_error *error) {
  uint32_t size = 0;
  TRY(read_size(name, theirs, our_size, MAX_DESCRIPTOR_BYTES, &size, error));
  memset(theirs, 0, size);
  memcpy(theirs, ours, smaller(size, our_size));
  memcpy(theirs, &size, sizeof size);
  return ZKPOLY_OK;
}

zkpoly_status allocate_zeroed(size_t bytes, void **memory, zkpoly_error *error) {
  *memory = calloc(1, bytes);
  if (!*memory) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
  return ZKPOLY_OK;
}
