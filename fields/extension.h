#ifndef ZKPOLY_FIELDS_EXTENSION_H
#define ZKPOLY_FIELDS_EXTENSION_H

#include "fields/builtin.h"

// Fills the degree and the tables of a field whose base is ready. `builtin` may be null.
zkpoly_status extension_init(field *f, const builtin_field *builtin, const zkpoly_field_desc *desc,
                             zkpoly_error *error);

#endif
