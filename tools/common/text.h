// The words and numbers that the command line and shapes files share. `label` names the value in messages.
#ifndef ZKPOLY_TOOLS_COMMON_TEXT_H
#define ZKPOLY_TOOLS_COMMON_TEXT_H

#include <stddef.h>

#include "plugin/zkpoly.h"

// Null-terminated, and indexed by the ABI's values.
extern const char *const backend_names[];
extern const char *const layout_names[];
extern const char *const space_names[];
// The index holds the input's order and the output's.
extern const char *const order_names[];

static inline uint32_t input_order(uint32_t orders) { return orders / 2; }
static inline uint32_t output_order(uint32_t orders) { return orders % 2; }

// Finds `text` among `names`, in any letter case.
zkpoly_status parse_choice(const char *label, const char *text, const char *const *names, uint32_t *index,
                           zkpoly_error *error);
// Decimal or 0x hex, to `bytes` little-endian bytes.
zkpoly_status parse_integer(const char *label, const char *text, void *value, size_t bytes, zkpoly_error *error);
zkpoly_status parse_count(const char *label, const char *text, uint64_t least, uint64_t most, uint64_t *count,
                          zkpoly_error *error);

typedef struct hex_text {
  char digits[2 * ZKPOLY_MAX_ELEMENT_BYTES + 3];
} hex_text;

hex_text format_hex(const void *value, size_t bytes);

#endif
