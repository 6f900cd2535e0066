#include "gpu/transform_tables.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/constants.h"
#include "gpu/kernels/tensor_transform.h"
#include "support/bits.h"
#include "support/failure.h"

enum { PACKET_BYTES = 16, BUNDLE_RECORDS = 32, MOST_TWIDDLE_WORDS = KERNEL_MAX_WORDS * KERNEL_MAX_WORDS };

static uint64_t encoded_bytes(const field *f, unsigned pieces) {
  if (f->width == WIDTH_31 || f->width == WIDTH_64) return 2 * f->element_bytes;
  return pieces * f->element_bytes;
}

uint64_t twiddle_bytes(const field *f) { return encoded_bytes(f, TRANSFORM_PIECES(f->element_bytes)); }

static void encode_twiddle(const field *f, element w, unsigned pieces, uint32_t *words) {
  const unsigned count = f->element_bytes / 4;
  if (TRANSFORM_IS_WIDE(f->element_bytes)) {
    const unsigned piece_words = count / pieces, divisions = pieces > 1 ? piece_words + 1 : count;
    for (unsigned k = 0; k < pieces; k++) {
      w = element_shift(f, w, 32 * (k ? piece_words : divisions));
      gpu_plain_words(f, words + k * count, w);
    }
    return;
  }
  gpu_plain_words(f, words, w);
  if (f->width == WIDTH_GOLDILOCKS) return;
  const uint64_t quotient = element_multiply(f, w, f->radix).limb[0] * f->negated_inverse; // as in Rounds::ratio
  memcpy(words + count, &quotient, f->element_bytes);
}

void write_butterfly_roots(const field *f, element root, unsigned log_order, uint32_t *roots) {
  const unsigned pieces = TRANSFORM_PIECES(f->element_bytes);
  element power = root;
  for (unsigned exponent = 1; 2 * exponent < 1U << log_order; exponent++) {
    const uint64_t block = reverse_bits(exponent, log_order - 1);
    encode_twiddle(f, power, pieces, roots + (block - 1) * encoded_bytes(f, pieces) / 4);
    power = element_multiply(f, power, root);
  }
}

// A table's key in the cache. The modulus stands for the field, whose address differs from plan to plan.
typedef struct table_key {
  element modulus;
  union {
    round_shape round;
    powers_shape powers;
    records_shape records;
  };
} table_key;

// The cache compares only the key, and hands the builder the whole request.
typedef struct table_request {
  table_key key;
  const field *field;
} table_request;

static uint32_t weigh(uint32_t bits, const uint32_t *weights) {
  uint32_t sum = 0;
  for (; bits; bits &= bits - 1) sum += weights[__builtin_ctz(bits)];
  return sum;
}

// Lays the records out as TwiddleRecord reads them.
static void spread_twiddles(const field *f, const round_shape *shape, const char *powers, char *table) {
  const uint64_t bytes = twiddle_bytes(f), piece = smaller(bytes, PACKET_BYTES);
  const unsigned registers = 1U << TRANSFORM_REGISTER_BITS(f->element_bytes);
  for (uint32_t record = 0; record < 1U << shape->record_bits; record++) {
    const uint32_t lane = record % BUNDLE_RECORDS;
    char *start = table + (record - lane) * registers * bytes + lane * PACKET_BYTES;
    for (unsigned j = 0; j < registers; j++) {
      const uint32_t frequency = weigh(record, shape->record_weight) + weigh(j, shape->register_weight);
      const char *twiddle = powers + frequency * shape->digit[j] * bytes;
      for (uint64_t done = 0; done < bytes; done += piece) {
        const uint64_t offset = j * bytes + done;
        memcpy(start + offset / PACKET_BYTES * BUNDLE_RECORDS * PACKET_BYTES + offset % PACKET_BYTES, twiddle + done,
               piece);
      }
    }
  }
}

static zkpoly_status build_round_twiddles(void *owner, const void *key, void **table, uint64_t *bytes,
                                          zkpoly_error *error) {
  const table_request *request = key;
  const field *f = request->field;
  const round_shape *shape = &request->key.round;
  const uint64_t each = twiddle_bytes(f), order = UINT64_C(1) << shape->log_order;
  *bytes = (round_up(1U << shape->record_bits, BUNDLE_RECORDS) * each) << TRANSFORM_REGISTER_BITS(f->element_bytes);
  char *host = calloc(1, *bytes + order * each);
  if (!host) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a table of twiddles");
  char *powers = host + *bytes;
  element power = element_from_integer(f, 1);
  for (uint64_t exponent = 0; exponent < order; exponent++) {
    uint32_t words[MOST_TWIDDLE_WORDS];
    encode_twiddle(f, power, TRANSFORM_PIECES(f->element_bytes), words);
    memcpy(powers + exponent * each, words, each);
    power = element_multiply(f, power, shape->root);
  }
  spread_twiddles(f, shape, powers, host);
  zkpoly_status status = gpu_upload_table(owner, host, *bytes, table, error);
  free(host);
  return status;
}

static zkpoly_status acquire(gpu_device *device, const field *f, table_builder build, const void *shape, size_t bytes,
                             void **table, zkpoly_error *error) {
  table_request request = {.key.modulus = f->modulus, .field = f};
  memcpy(&request.key.round, shape, bytes);
  return table_acquire(device->tables, build, &request, sizeof request.key.modulus + bytes, table, error);
}

zkpoly_status acquire_round_twiddles(gpu_device *device, const field *f, const round_shape *shape, void **table,
                                     zkpoly_error *error) {
  return acquire(device, f, build_round_twiddles, shape, sizeof *shape, table, error);
}

// A wide field saves a whole product for each element with one table; a narrow one looks up only a few powers a thread.
unsigned direct_power_bits(const field *f) { return TRANSFORM_IS_WIDE(f->element_bytes) ? 20 : 10; }

static uint32_t high_entries(const powers_shape *shape) { return 1U << (shape->bits - shape->low_bits); }
// A narrow field's twist always takes a pair of tables.
static uint32_t low_entries(const field *f, const powers_shape *shape) {
  return shape->low_bits || !TRANSFORM_IS_WIDE(f->element_bytes) ? 1U << shape->low_bits : 0;
}

uint64_t powers_bytes(const field *f, const powers_shape *shape) {
  return ((uint64_t)high_entries(shape) + low_entries(f, shape)) * f->element_bytes;
}

zkpoly_status enqueue_powers(gpu_device *device, gpu_kernel kernel, const field *f, const powers_shape *shape,
                             void *table, void *stream, zkpoly_error *error) {
  power_table_arguments arguments = {
      .field = gpu_field_constants(f),
      .table = table,
      .entries = {high_entries(shape), low_entries(f, shape)},
      .shift = {shape->low_bits, 0},
      .grid_bits = shape->grid_bits,
  };
  gpu_montgomery_words(f, arguments.scale, shape->scale);
  element square = shape->base;
  for (unsigned bit = 0; bit < shape->bits; bit++) {
    gpu_montgomery_words(f, arguments.squares[shape->is_reversed ? shape->bits - 1 - bit : bit], square);
    square = element_multiply(f, square, square);
  }
  const uint64_t blocks = divide_up(arguments.entries[0] + arguments.entries[1], POWER_TABLE_THREADS);
  return gpu_launch(device, kernel, blocks, POWER_TABLE_THREADS, 0, &arguments, stream, error);
}

static zkpoly_status enqueue_records(gpu_device *device, gpu_kernel kernel, const field *f, const records_shape *shape,
                                     void *table, uint64_t bytes, zkpoly_error *error) {
  enum { ROW_BITS = 5 };
  tensor_records_arguments arguments = {.rows = {.field = gpu_field_constants(f), .table = table},
                                        .frequency_bits = shape->frequency_bits,
                                        .shift = (uint32_t)shape->shift};
  gpu_plain_words(f, arguments.rows.scale, element_shift(f, shape->scale, 16));
  element square = element_from_integer(f, 256);
  for (unsigned bit = 0; bit < ROW_BITS + shape->frequency_bits + 2 + shape->shift; bit++) {
    if (bit == ROW_BITS) square = shape->root;
    gpu_montgomery_words(f, arguments.rows.squares[bit], square);
    square = element_multiply(f, square, square);
  }
  return gpu_launch(device, kernel, bytes / TENSOR_RECORD_BYTES, TENSOR_RECORD_MATRICES << ROW_BITS, 0, &arguments,
                    device->service_stream, error);
}

static zkpoly_status build_on_device(gpu_device *device, const table_request *request, gpu_kernel_name name,
                                     uint64_t bytes, void **table, zkpoly_error *error) {
  const field *f = request->field;
  gpu_kernel kernel = NULL;
  TRY(gpu_kernel_load(device, f->width, name, &kernel, error));
  TRY(gpu_allocate_table(device, bytes, table, error));
  zkpoly_status status =
      name == KERNEL_power_table
          ? enqueue_powers(device, kernel, f, &request->key.powers, *table, device->service_stream, error)
          : enqueue_records(device, kernel, f, &request->key.records, *table, bytes, error);
  if (status == ZKPOLY_OK) status = gpu_finish_service(device, error);
  if (status != ZKPOLY_OK) gpu_free_table(device, *table);
  return status;
}

static zkpoly_status build_powers(void *owner, const void *key, void **table, uint64_t *bytes, zkpoly_error *error) {
  const table_request *request = key;
  *bytes = powers_bytes(request->field, &request->key.powers);
  return build_on_device(owner, request, KERNEL_power_table, *bytes, table, error);
}

static zkpoly_status build_records(void *owner, const void *key, void **table, uint64_t *bytes, zkpoly_error *error) {
  const table_request *request = key;
  *bytes =
      (uint64_t)TENSOR_RECORD_BYTES << (request->key.records.frequency_bits + request->key.records.next_digit_bits);
  return build_on_device(owner, request, KERNEL_tensor_records, *bytes, table, error);
}

zkpoly_status acquire_records(gpu_device *device, const field *f, const records_shape *shape, void **table,
                              zkpoly_error *error) {
  return acquire(device, f, build_records, shape, sizeof *shape, table, error);
}

zkpoly_status acquire_powers(gpu_device *device, const field *f, const powers_shape *shape, void **table,
                             zkpoly_error *error) {
  return acquire(device, f, build_powers, shape, sizeof *shape, table, error);
}

void add_powers_to_twist(const field *f, const powers_shape *shape, const void *table, transform_factor factor,
                         transform_twist *twist) {
  factor.powers = table;
  factor.exponent_shift = shape->low_bits;
  factor.exponent_mask = high_entries(shape) - 1;
  twist->factors[twist->factor_count++] = factor;
  if (!low_entries(f, shape)) return;
  factor.powers = (const char *)table + (uint64_t)high_entries(shape) * f->element_bytes;
  factor.exponent_shift = 0;
  factor.exponent_mask = low_entries(f, shape) - 1;
  twist->factors[twist->factor_count++] = factor;
}
