#include "plugin/circle_shape.h"

#include "plugin/descriptor.h"
#include "plugin/scalar.h"
#include "support/bits.h"

static zkpoly_status read_point(const field *f, const char *name, zkpoly_scalar given, circle_point *point,
                                zkpoly_error *error) {
  if (!given.data) {
    return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s.data is null, but %s.bytes is %" PRIu64, name, name, given.bytes);
  }
  if (given.bytes != sizeof *point) {
    return FAIL(error, ZKPOLY_BAD_SCALAR, "%s.bytes is %" PRIu64 "; it must be %zu, for a circle point's x and y", name,
                given.bytes, sizeof *point);
  }
  const uint8_t *bytes = given.data;
  *point = (circle_point){(uint32_t)element_load(f, bytes).limb[0],
                          (uint32_t)element_load(f, bytes + f->element_bytes).limb[0]};
  if (circle_contains(*point)) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_SCALAR, "%s is (%" PRIu32 ", %" PRIu32 "), read in %s form; x^2 + y^2 must be 1", name,
              point->x, point->y, f->montgomery ? "Montgomery" : "plain");
}

// The generator's order is at least twice the size.
static zkpoly_status choose_circle(const field *f, circle_point generator, uint64_t size, const char *name,
                                   zkpoly_scalar start, circle_domain *chosen, zkpoly_error *error) {
  *chosen = circle_standard_domain(circle_power(generator, (UINT64_C(1) << circle_log_order(generator)) / (2 * size)));
  if (!scalar_given(start)) return ZKPOLY_OK;
  TRY(read_point(f, name, start, &chosen->start, error));
  unsigned log_order = circle_log_order(chosen->start);
  if (log_order > chosen->log_size) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_SCALAR,
              "%s is (%" PRIu32 ", %" PRIu32 "), of order 2^%u; a domain of %" PRIu64 " points needs at least 2^%u",
              name, chosen->start.x, chosen->start.y, log_order, size, chosen->log_size + 1);
}

zkpoly_status choose_circles(const zkpoly_plan_desc *desc, plan_shape *shape, zkpoly_error *error) {
  const field *f = shape->field;
  circle_point generator = circle_generator(CIRCLE_LOG_ORDER);
  if (scalar_given(desc->root)) TRY(read_point(f, "root", desc->root, &generator, error));
  if (circle_log_order(generator) <= floor_log2(shape->domain)) {
    return FAIL(error, ZKPOLY_BAD_SCALAR,
                "root is (%" PRIu32 ", %" PRIu32 "), of order 2^%u; a domain of %" PRIu64 " points needs at least 2^%u",
                generator.x, generator.y, circle_log_order(generator), shape->domain, floor_log2(shape->domain) + 1);
  }
  TRY(choose_circle(f, generator, shape->length, "input_start", desc->input_start, &shape->input_circle, error));
  return choose_circle(f, generator, shape->domain, "output_start", desc->output_start, &shape->output_circle, error);
}
