#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/descriptor.h"
#include "plugin/entries.h"
#include "plugin/objects.h"
#include "support/bits.h"

zkpoly_status api_field_create(const zkpoly_field_desc *desc, zkpoly_field **created, zkpoly_error *error) {
  if (!created) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "field is null");
  *created = NULL;
  zkpoly_field_desc ours;
  TRY(descriptor_read("desc", desc, &ours, sizeof ours, offsetof(zkpoly_field_desc, name), error));
  zkpoly_field *handle = NULL;
  TRY(allocate_zeroed(sizeof *handle, (void **)&handle, error));
  zkpoly_status status = field_init(&handle->field, &ours, error);
  if (status == ZKPOLY_OK) {
    *created = handle;
  } else {
    free(handle);
  }
  return status;
}

zkpoly_status api_field_info(const zkpoly_field *handle, zkpoly_field_info *info, zkpoly_error *error) {
  if (!handle) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "field is null");
  const field *f = &handle->field;
  zkpoly_field_info ours = {
      .form = f->montgomery ? ZKPOLY_FORM_MONTGOMERY : ZKPOLY_FORM_PLAIN,
      .bits = f->bits,
      .element_bytes = f->element_bytes,
      .two_adicity = f->two_adicity,
      .degree = f->degree,
  };
  if (f->name) (void)snprintf(ours.name, sizeof ours.name, "%s", f->name);
  memcpy(ours.modulus, f->modulus.limb, sizeof f->modulus.limb);
  element_store(f, ours.one, element_from_integer(f, 1));
  element_store(f, ours.generator, f->generator);
  return descriptor_write("info", info, &ours, sizeof ours, error);
}

zkpoly_status api_field_root(const zkpoly_field *handle, uint64_t order, void *root, uint64_t bytes,
                             zkpoly_error *error) {
  if (!handle) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "field is null");
  REQUIRE(root);
  const field *f = &handle->field;
  TRY(check_order(f, "order", order, error));
  if (bytes < f->element_bytes) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "bytes is %" PRIu64 ", but a root takes %u", bytes, f->element_bytes);
  }
  element_store(f, root, field_root(f, floor_log2(order)));
  return ZKPOLY_OK;
}

void api_field_destroy(zkpoly_field *handle) { free(handle); }
