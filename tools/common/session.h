// The loaded library and the context that a command works in.
#ifndef ZKPOLY_TOOLS_COMMON_SESSION_H
#define ZKPOLY_TOOLS_COMMON_SESSION_H

#include <stdbool.h>

#include "plugin/zkpoly.h"

typedef struct session {
  const zkpoly_api *api;
  zkpoly_context *context;
  zkpoly_context_info info;
} session;

typedef struct named_field {
  zkpoly_field *handle;
  zkpoly_field_info info;
  bool on_circle; // Mersenne31 by name, whose transforms and evaluation are the circle's
} named_field;

// `name` is a built-in field's, or a modulus in digits. Destroy the handle even after a failure.
zkpoly_status open_field(const zkpoly_api *api, const char *name, uint32_t form, uint64_t degree, named_field *field,
                         zkpoly_error *error);

#endif
