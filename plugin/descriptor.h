// Structs that start with their size, and the small checks that every entry shares.
#ifndef ZKPOLY_PLUGIN_DESCRIPTOR_H
#define ZKPOLY_PLUGIN_DESCRIPTOR_H

#include <inttypes.h>
#include <stddef.h>

#include "support/failure.h"

// No buffer is larger. This also keeps every sum and small multiple of sizes far from overflow.
#define MAX_BUFFER_BYTES (UINT64_C(1) << 44)

// Returns from the calling function, which has an `error`, when an argument is null.
#define REQUIRE(argument)                                                               \
  do {                                                                                  \
    if (!(argument)) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s is null", #argument); \
  } while (0)

// Copies a caller's struct of any version into ours. Members from `first_wide_member` on take 8 bytes or come in pairs.
zkpoly_status descriptor_read(const char *name, const void *theirs, void *ours, size_t our_size,
                              size_t first_wide_member, zkpoly_error *error);
// Fills as much of a caller's struct as it has, except for its size.
zkpoly_status descriptor_write(const char *name, void *theirs, const void *ours, size_t our_size, zkpoly_error *error);

// Zeroed host memory, for free().
zkpoly_status allocate_zeroed(size_t bytes, void **memory, zkpoly_error *error);

#endif
