#include "tools/common/session.h"

#include <ctype.h>
#include <string.h>

#include "support/failure.h"
#include "tools/common/text.h"

zkpoly_status open_field(const zkpoly_api *api, const char *name, uint32_t form, uint64_t degree, named_field *field,
                         zkpoly_error *error) {
  *field = (named_field){.info.size = sizeof field->info};
  zkpoly_field_desc desc = {.size = sizeof desc, .form = form, .degree = degree};
  uint8_t modulus[ZKPOLY_MAX_ELEMENT_BYTES];
  if (isdigit((unsigned char)name[0])) {
    TRY(parse_integer("the modulus", name, modulus, sizeof modulus, error));
    desc.modulus = (zkpoly_scalar){modulus, sizeof modulus};
  } else {
    desc.name = name;
  }
  TRY(api->field_create(&desc, &field->handle, error));
  TRY(api->field_info(field->handle, &field->info, error));
  field->on_circle = desc.name && strcmp(field->info.name, "mersenne31") == 0;
  return ZKPOLY_OK;
}
