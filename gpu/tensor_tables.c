#include "gpu/tensor_tables.h"

#include "gpu/constants.h"
#include "gpu/kernels/tensor_transform.h"
#include "support/failure.h"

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
    gpu_montgomery_words(f, arguments.rows.squares + (size_t)bit * TENSOR_ELEMENT_BYTES / 4, square);
    square = element_multiply(f, square, square);
  }
  return gpu_launch(device, kernel, bytes / TENSOR_RECORD_BYTES, TENSOR_RECORD_MATRICES << ROW_BITS, 0, &arguments,
                    device->service_stream, error);
}

static zkpoly_status make_records(gpu_device *device, const field *f, const void *wanted, void **table, uint64_t *bytes,
                                  zkpoly_error *error) {
  const records_shape *shape = wanted;
  gpu_kernel kernel = NULL;
  *bytes = (uint64_t)TENSOR_RECORD_BYTES << (shape->frequency_bits + shape->next_digit_bits);
  TRY(gpu_kernel_load(device, f->width, KERNEL_tensor_records, &kernel, error));
  TRY(gpu_allocate_table(device, *bytes, table, error));
  return finish_table(device, enqueue_records(device, kernel, f, shape, *table, *bytes, error), *table, error);
}

zkpoly_status acquire_records(gpu_device *device, const field *f, const records_shape *shape, void **table,
                              zkpoly_error *error) {
  return acquire_table(device, f, make_records, shape, sizeof *shape, table, error);
}
