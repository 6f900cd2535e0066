#include "plugin/scalar.h"

#include <stdio.h>

#include "plugin/descriptor.h"

element_text element_print(element x) {
  element_text text;
  unsigned top = FIELD_MAX_LIMBS - 1;
  while (top && !x.limb[top]) top--;
  int used = snprintf(text.digits, sizeof text.digits, top ? "0x%" PRIx64 : "%" PRIu64, x.limb[top]);
  while (top--) used += snprintf(text.digits + used, sizeof text.digits - (size_t)used, "%016" PRIx64, x.limb[top]);
  return text;
}

zkpoly_status scalar_read(const field *f, const char *name, zkpoly_scalar scalar, unsigned degree, extended *value,
                          zkpoly_error *error) {
  if (!scalar.data) {
    return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s.data is null, but %s.bytes is %" PRIu64, name, name, scalar.bytes);
  }
  unsigned whole = degree * f->element_bytes;
  if (scalar.bytes != f->element_bytes && scalar.bytes != whole) {
    if (degree == 1) {
      return FAIL(error, ZKPOLY_BAD_SCALAR, "%s.bytes is %" PRIu64 "; it must be %u, for one base element", name,
                  scalar.bytes, whole);
    }
    return FAIL(error, ZKPOLY_BAD_SCALAR,
                "%s.bytes is %" PRIu64 "; it must be %u for a base element or %u for an extension element", name,
                scalar.bytes, f->element_bytes, whole);
  }
  *value = (extended){0};
  for (size_t k = 0; k * f->element_bytes < scalar.bytes; k++) {
    value->part[k] = element_load(f, (const uint8_t *)scalar.data + k * f->element_bytes);
  }
  return ZKPOLY_OK;
}
