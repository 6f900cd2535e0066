// How every layer reports a failure.
#ifndef ZKPOLY_SUPPORT_FAILURE_H
#define ZKPOLY_SUPPORT_FAILURE_H

#include "plugin/zkpoly.h"

// Writes the message, unless `error` is null.
void describe_failure(zkpoly_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

// A macro, so that the compiler and the analyser can see which status comes back.
#define FAIL(error, status, ...) (describe_failure(error, __VA_ARGS__), (zkpoly_status)(status))

// Returns from the calling function when `call` fails.
#define TRY(call)                                   \
  do {                                              \
    zkpoly_status try_status = (call);              \
    if (try_status != ZKPOLY_OK) return try_status; \
  } while (0)

#endif
