// Single elements that the caller passes in host memory.
#ifndef ZKPOLY_PLUGIN_SCALAR_H
#define ZKPOLY_PLUGIN_SCALAR_H

#include "fields/field.h"

typedef struct element_text {
  char digits[sizeof "0x" + 2 * sizeof(element)];
} element_text;

// For messages: decimal if it fits one word, else hexadecimal.
element_text element_print(element x);

static inline bool scalar_given(zkpoly_scalar scalar) { return scalar.data || scalar.bytes; }

// Reads a base element, or one of `degree` parts.
zkpoly_status scalar_read(const field *f, const char *name, zkpoly_scalar scalar, unsigned degree, extended *value,
                          zkpoly_error *error);

#endif
