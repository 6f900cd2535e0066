#include "tools/bench/random_data.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"
#include "support/failure.h"

// A large buffer repeats a block of this many elements. It is prime, so polynomials differ from each other and an
// index that is wrong by a power of two finds another value.
enum { BLOCK_ELEMENTS = 16411 };

void random_elements(const zkpoly_field_info *field, uint32_t *words, size_t count) {
  uint8_t seed[randombytes_SEEDBYTES];
  randombytes_buf(seed, sizeof seed);
  randombytes_buf_deterministic(words, count * field->element_bytes, seed);

  // An element is reduced once its top word is below p's.
  size_t width = field->element_bytes / sizeof *words, top = (field->bits - 1) / 32;
  uint32_t limit = 0;
  memcpy(&limit, field->modulus + top * sizeof limit, sizeof limit);
  for (uint32_t *element = words; element < words + count * width; element += width) {
    element[top] %= limit;
    for (size_t i = top + 1; i < width; i++) element[i] = 0;
  }
}

zkpoly_status random_fill(const session *host, zkpoly_stream *stream, const zkpoly_field_info *field,
                          zkpoly_buffer buffer, zkpoly_error *error) {
  if (buffer.bytes == 0) return ZKPOLY_OK;
  uint64_t filled = smaller(buffer.bytes, (uint64_t)BLOCK_ELEMENTS * field->element_bytes);
  zkpoly_buffer block = {.data = malloc(filled), .bytes = filled};
  if (!block.data) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no host memory for the random data");
  random_elements(field, block.data, filled / field->element_bytes);
  zkpoly_status status = host->api->memory_copy(host->context, &buffer, &block, stream, error);
  free(block.data);

  for (; status == ZKPOLY_OK && filled < buffer.bytes; filled *= 2) {
    zkpoly_buffer from = buffer_part(buffer, 0, smaller(filled, buffer.bytes - filled));
    zkpoly_buffer to = buffer_part(buffer, filled, from.bytes);
    status = host->api->memory_copy(host->context, &to, &from, stream, error);
  }
  return status;
}
