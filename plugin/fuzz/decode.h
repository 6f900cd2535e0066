// Turns a fuzzer's bytes into descriptors. Most bytes, and the zeros past the last, give what a sound caller would.
#ifndef ZKPOLY_PLUGIN_FUZZ_DECODE_H
#define ZKPOLY_PLUGIN_FUZZ_DECODE_H

#include <stdbool.h>
#include <stddef.h>

#include "plugin/zkpoly.h"

enum { MOST_BLOCKS = 32 };

typedef struct source {
  const uint8_t *next, *end;
  // What descriptors point to. Each is an allocation of its exact size, so that a sanitizer sees a read past it.
  void *blocks[MOST_BLOCKS];
  unsigned block_count;
} source;

uint8_t take_byte(source *s);
bool take_rarity(source *s);
void take_bytes(source *s, void *to, size_t bytes);
void source_free(source *s);

const zkpoly_context_desc *take_context(source *s);
const zkpoly_field_desc *take_field(source *s, const zkpoly_api *api);
zkpoly_plan_desc take_plan(source *s, const zkpoly_field *field, const zkpoly_field_info *info);
// All but the buffers.
zkpoly_execute_args take_scalars(source *s, const zkpoly_plan_desc *plan, const zkpoly_field_info *info);
// A copy, which now and then is from an older or a newer header, or has a wrong size.
const void *take_sized(source *s, const void *descriptor, uint32_t size);

#endif
