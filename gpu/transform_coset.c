#include "gpu/transform_coset.h"

#include "support/failure.h"

static powers_shape shape_of(unsigned bits) {
  return (powers_shape){.bits = bits, .low_bits = bits > 10 ? bits / 2 : 0};
}

zkpoly_status coset_prepare(gpu_device *device, const route_request *request, bool divides, coset_plan *planned,
                            zkpoly_error *error) {
  const powers_shape shape = shape_of(request->stages);
  *planned =
      (coset_plan){.field = request->field,
                   .bits = request->stages,
                   .inverse = request->inverse,
                   .scale = element_invert(
                       request->field, element_from_integer(request->field, divides ? only_bit(request->log_rows) : 1)),
                   .workspace_bytes = request->stages ? powers_bytes(request->field, &shape) : 0};
  return gpu_kernel_load(device, request->field, KERNEL_power_table, &planned->kernel, error);
}

zkpoly_status coset_enqueue(gpu_device *device, const coset_plan *planned, const transform_batch *batch,
                            transform_twist *twist, void *stream, zkpoly_error *error) {
  powers_shape shape = shape_of(planned->bits);
  shape.base = *batch->shift;
  shape.scale = planned->scale;
  const uint32_t mask = (uint32_t)bit_range(0, planned->bits);
  const transform_factor factor = {.frequency_mask = planned->inverse ? mask : 0,
                                   .digit_mask = planned->inverse ? 0 : mask};
  add_powers_to_twist(planned->field, &shape, batch->workspace, factor, twist);
  return enqueue_powers(device, planned->kernel, planned->field, &shape, batch->workspace, stream, error);
}
