#include "plugin/shape.h"

#include "plugin/circle_shape.h"
#include "plugin/descriptor.h"
#include "plugin/scalar.h"
#include "support/bits.h"

#define MAX_COUNT (UINT64_C(1) << ZKPOLY_MAX_LOG_LENGTH)

// On the circle, evaluation makes a weight for each row and point.
enum { MAX_LOG_CIRCLE_WEIGHTS = 36 };

const char *role_name(buffer_role role) {
  static const char *const names[ROLE_COUNT] = {"input",    "second", "third",       "points",
                                                "openings", "output", "coefficients"};
  return names[role];
}

const char *operation_name(uint32_t operation) {
  static const char *const names[] = {NULL,       "NTT",    "INTT",          "EXTEND",          "EVALUATE",
                                      "QUOTIENT", "ADD",    "SUBTRACT",      "MULTIPLY",        "MULTIPLY_SUBTRACT",
                                      "SCALE",    "INVERT", "TO_MONTGOMERY", "FROM_MONTGOMERY", "REORDER"};
  return operation < sizeof names / sizeof *names ? names[operation] : NULL;
}

bool matrices_coincide(const matrix *a, const matrix *b) {
  return a->rows == b->rows && a->columns == b->columns && a->degree == b->degree && a->stride == b->stride &&
         a->interleaved == b->interleaved;
}

void matrix_measure(matrix *m, const field *f) {
  uint64_t elements = 0;
  if (!m->rows || !m->columns) {
    m->bytes = 0;
  } else if (__builtin_mul_overflow(matrix_lines(m) - 1, m->stride, &elements) ||
             __builtin_add_overflow(elements, matrix_line_length(m), &elements) ||
             __builtin_mul_overflow(elements, m->degree * f->element_bytes, &m->bytes)) {
    m->bytes = UINT64_MAX;
  }
}

static zkpoly_status check_power_of_two(const char *name, uint64_t count, zkpoly_error *error) {
  if (is_power_of_two(count)) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_SIZE, "%s is %" PRIu64 "; it must be a power of two", name, count);
}

static const char *circle_hint(const field *f) {
  return has_circle(f) ? "; larger transforms need the flag CIRCLE" : "";
}

zkpoly_status check_order(const field *f, const char *name, uint64_t order, zkpoly_error *error) {
  TRY(check_power_of_two(name, order, error));
  if (floor_log2(order) > f->two_adicity) {
    return FAIL(error, ZKPOLY_BAD_SIZE,
                "%s is %" PRIu64 " (2^%u); the field's two-adicity allows at most %" PRIu64 " (2^%u)%s", name, order,
                floor_log2(order), UINT64_C(1) << f->two_adicity, f->two_adicity, circle_hint(f));
  }
  return ZKPOLY_OK;
}

static zkpoly_status check_count(const char *name, uint64_t count, zkpoly_error *error) {
  if (count <= MAX_COUNT) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_SIZE, "%s is %" PRIu64 "; the limit is 2^%d", name, count, ZKPOLY_MAX_LOG_LENGTH);
}

static uint64_t flags_of(uint32_t operation) {
  switch (operation) {
    case ZKPOLY_OP_NTT:
    case ZKPOLY_OP_INTT:
      return ZKPOLY_PLAN_CIRCLE;
    case ZKPOLY_OP_EXTEND:
      return ZKPOLY_PLAN_CIRCLE | ZKPOLY_PLAN_FROM_VALUES | ZKPOLY_PLAN_KEEP_COEFFICIENTS;
    case ZKPOLY_OP_EVALUATE:
      return ZKPOLY_PLAN_CIRCLE | ZKPOLY_PLAN_FROM_VALUES;
    case ZKPOLY_OP_QUOTIENT:
      return ZKPOLY_PLAN_ACCUMULATE;
    default:
      return 0;
  }
}

static bool has_domain(const plan_shape *shape) {
  if (shape->operation == ZKPOLY_OP_EVALUATE) return shape->from_values;
  return shape->operation <= ZKPOLY_OP_QUOTIENT;
}

static bool view_given(zkpoly_view view) { return view.layout || view.order || view.stride; }

static zkpoly_status check_unused(const zkpoly_plan_desc *desc, const plan_shape *shape, zkpoly_error *error) {
  uint32_t operation = desc->operation;
  bool evaluates = operation == ZKPOLY_OP_EVALUATE;
  const struct {
    const char *name;
    bool given, used;
  } members[] = {
      {"output", view_given(desc->output), !evaluates && operation != ZKPOLY_OP_QUOTIENT},
      {"coefficients", view_given(desc->coefficients), shape->keep_coefficients},
      {"root", scalar_given(desc->root), has_domain(shape)},
      {"input_length", desc->input_length != 0, operation == ZKPOLY_OP_NTT},
      {"blowup", desc->blowup != 0, operation == ZKPOLY_OP_EXTEND},
      {"point_count", desc->point_count != 0, evaluates},
      {"pairs", desc->pairs != NULL, evaluates},
      {"pair_count", desc->pair_count != 0, evaluates},
      {"input_start", scalar_given(desc->input_start), shape->on_circle && takes_values(shape)},
      {"output_start", scalar_given(desc->output_start), shape->on_circle && gives_values(shape)},
  };
  for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
    if (members[i].given && !members[i].used) {
      return FAIL(error, ZKPOLY_BAD_OPTION,
                  "desc.%s is set, but %s with flags %" PRIu64 " does not use it; it must be zero", members[i].name,
                  operation_name(operation), desc->flags);
    }
  }
  return ZKPOLY_OK;
}

static zkpoly_status check_domain(const zkpoly_plan_desc *desc, plan_shape *shape, zkpoly_error *error) {
  const field *f = shape->field;
  unsigned limit = shape->on_circle ? CIRCLE_LOG_ORDER - 1 : (unsigned)smaller(f->two_adicity, ZKPOLY_MAX_LOG_LENGTH);
  TRY(shape->on_circle ? check_power_of_two("length", desc->length, error)
                       : check_order(f, "length", desc->length, error));
  if (floor_log2(desc->length) > limit) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "length is %" PRIu64 "; the limit on the circle is 2^%u", desc->length, limit);
  }
  shape->domain = desc->length;
  if (desc->operation == ZKPOLY_OP_EXTEND) {
    if (!is_power_of_two(desc->blowup)) {
      return FAIL(error, ZKPOLY_BAD_SIZE, "blowup is %" PRIu64 "; it must be a power of two from 1", desc->blowup);
    }
    unsigned log_domain = floor_log2(desc->length) + floor_log2(desc->blowup);
    if (log_domain > limit) {
      return FAIL(error, ZKPOLY_BAD_SIZE,
                  "length %" PRIu64 " times blowup %" PRIu64 " is 2^%u; the limit is 2^%u (the %s two-adicity is %u)",
                  desc->length, desc->blowup, log_domain, limit, shape->on_circle ? "circle's" : "field's",
                  shape->on_circle ? CIRCLE_LOG_ORDER : f->two_adicity);
    }
    shape->domain *= desc->blowup;
  }
  if (shape->on_circle) return choose_circles(desc, shape, error);
  unsigned log_domain = floor_log2(shape->domain);
  if (!scalar_given(desc->root)) {
    shape->root = field_root(f, log_domain);
    return ZKPOLY_OK;
  }
  extended root;
  TRY(scalar_read(f, "root", desc->root, 1, &root, error));
  shape->root = root.part[0];
  if (!element_has_order(f, shape->root, log_domain)) {
    return FAIL(error, ZKPOLY_BAD_SCALAR, "root is %s, read in %s form; its order must be exactly %" PRIu64,
                element_print(shape->root).digits, f->montgomery ? "Montgomery" : "plain", shape->domain);
  }
  return ZKPOLY_OK;
}

static zkpoly_status check_pairs(const zkpoly_plan_desc *desc, zkpoly_error *error) {
  TRY(check_count("pair_count", desc->pair_count, error));
  if (desc->pair_count && !desc->pairs) {
    return FAIL(error, ZKPOLY_NULL_ARGUMENT, "pairs is null, but pair_count is %" PRIu64, desc->pair_count);
  }
  for (uint64_t i = 0; i < desc->pair_count; i++) {
    zkpoly_pair pair = desc->pairs[i];
    if (pair.polynomial >= desc->batch) {
      return FAIL(error, ZKPOLY_BAD_INDEX,
                  "pairs[%" PRIu64 "].polynomial is %" PRIu32 "; it must be below batch, %" PRIu64, i, pair.polynomial,
                  desc->batch);
    }
    if (pair.point >= desc->point_count) {
      return FAIL(error, ZKPOLY_BAD_INDEX,
                  "pairs[%" PRIu64 "].point is %" PRIu32 "; it must be below point_count, %" PRIu64, i, pair.point,
                  desc->point_count);
    }
  }
  return ZKPOLY_OK;
}

static zkpoly_status place(plan_shape *shape, buffer_role role, zkpoly_view view, uint64_t rows, uint64_t columns,
                           unsigned degree, zkpoly_error *error) {
  const char *name = role_name(role);
  if (view.layout > ZKPOLY_LAYOUT_INTERLEAVED) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s.layout is %" PRIu32 "; it must be CONTIGUOUS (0) or INTERLEAVED (1)",
                name, view.layout);
  }
  if (view.order > ZKPOLY_ORDER_REVERSED) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "%s.order is %" PRIu32 "; it must be NATURAL (0) or REVERSED (1)", name,
                view.order);
  }
  matrix m = {.rows = rows, .columns = columns, .degree = degree, .interleaved = view.layout, .reversed = view.order};
  if (m.reversed && rows && !is_power_of_two(rows)) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "%s.order is REVERSED, which needs a power of two, but its length is %" PRIu64,
                name, rows);
  }
  m.stride = view.stride ? view.stride : matrix_line_length(&m);
  if (m.stride < matrix_line_length(&m)) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "%s.stride is %" PRIu64 "; it must be at least the %s, %" PRIu64, name,
                m.stride, m.interleaved ? "batch" : "length", matrix_line_length(&m));
  }
  // One column with no gaps is the same in both layouts, and backends are fastest on it as a contiguous one.
  if (columns == 1 && (!m.interleaved || m.stride == 1)) {
    m.interleaved = false;
    m.stride = rows;
  }
  if (matrix_lines(&m) == 1) m.stride = matrix_line_length(&m);
  matrix_measure(&m, shape->field);
  if (m.bytes > MAX_BUFFER_BYTES) {
    return FAIL(error, ZKPOLY_BAD_SIZE,
                "%s, with length %" PRIu64 ", batch %" PRIu64 " and stride %" PRIu64
                ", is over the limit of 2^%u bytes",
                name, rows, columns, m.stride, floor_log2(MAX_BUFFER_BYTES));
  }
  shape->matrices[role] = m;
  return ZKPOLY_OK;
}

static zkpoly_status place_transform(const zkpoly_plan_desc *desc, plan_shape *shape, zkpoly_error *error) {
  if (desc->input_length > desc->length) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "input_length is %" PRIu64 "; it must be at most length, %" PRIu64,
                desc->input_length, desc->length);
  }
  uint64_t input_rows = desc->input_length ? desc->input_length : desc->length;
  TRY(place(shape, ROLE_INPUT, desc->input, input_rows, desc->batch, 1, error));
  TRY(place(shape, ROLE_OUTPUT, desc->output, shape->domain, desc->batch, 1, error));
  if (!shape->keep_coefficients) return ZKPOLY_OK;
  return place(shape, ROLE_COEFFICIENTS, desc->coefficients, desc->length, desc->batch, 1, error);
}

static zkpoly_status place_evaluation(const zkpoly_plan_desc *desc, plan_shape *shape, zkpoly_error *error) {
  const zkpoly_view dense = {0};
  unsigned degree = shape->field->degree;
  TRY(check_count("point_count", desc->point_count, error));
  TRY(check_pairs(desc, error));
  TRY(place(shape, ROLE_INPUT, desc->input, desc->length, desc->batch, 1, error));
  if (shape->on_circle && desc->length && desc->point_count > (UINT64_C(1) << MAX_LOG_CIRCLE_WEIGHTS) / desc->length) {
    return FAIL(error, ZKPOLY_BAD_SIZE,
                "length %" PRIu64 " times point_count %" PRIu64 " is over the circle's limit of 2^%d", desc->length,
                desc->point_count, MAX_LOG_CIRCLE_WEIGHTS);
  }
  TRY(place(shape, ROLE_POINTS, (zkpoly_view){.layout = ZKPOLY_LAYOUT_INTERLEAVED}, desc->point_count,
            shape->on_circle ? 2 : 1, degree, error));
  if (desc->pairs) return place(shape, ROLE_OUTPUT, dense, desc->pair_count, 1, degree, error);
  return place(shape, ROLE_OUTPUT, dense, desc->point_count, desc->batch, degree, error);
}

static zkpoly_status place_quotient(const zkpoly_plan_desc *desc, plan_shape *shape, zkpoly_error *error) {
  unsigned degree = shape->field->degree;
  TRY(place(shape, ROLE_INPUT, desc->input, desc->length, desc->batch, 1, error));
  TRY(place(shape, ROLE_OPENINGS, (zkpoly_view){0}, 1, desc->batch, degree, error));
  return place(shape, ROLE_OUTPUT, (zkpoly_view){.order = desc->input.order}, desc->length, 1, degree, error);
}

static zkpoly_status place_elementwise(const zkpoly_plan_desc *desc, plan_shape *shape, zkpoly_error *error) {
  uint32_t operation = desc->operation;
  TRY(place(shape, ROLE_INPUT, desc->input, desc->length, desc->batch, shape->field->degree, error));
  TRY(place(shape, ROLE_OUTPUT, desc->output, desc->length, desc->batch, shape->field->degree, error));
  if (operation != ZKPOLY_OP_REORDER &&
      (desc->input.layout != desc->output.layout || desc->input.order != desc->output.order)) {
    return FAIL(
        error, ZKPOLY_BAD_OPTION,
        "output has layout %" PRIu32 " and order %" PRIu32 ", but %s needs the input's, %" PRIu32 " and %" PRIu32,
        desc->output.layout, desc->output.order, operation_name(operation), desc->input.layout, desc->input.order);
  }
  if (operation <= ZKPOLY_OP_MULTIPLY_SUBTRACT) shape->matrices[ROLE_SECOND] = shape->matrices[ROLE_INPUT];
  if (operation == ZKPOLY_OP_MULTIPLY_SUBTRACT) shape->matrices[ROLE_THIRD] = shape->matrices[ROLE_INPUT];
  return ZKPOLY_OK;
}

zkpoly_status shape_check(const zkpoly_plan_desc *desc, const field *f, plan_shape *shape, zkpoly_error *error) {
  uint32_t operation = desc->operation;
  if (!operation_name(operation)) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "operation is %" PRIu32 "; it must be from %d to %d", operation,
                ZKPOLY_OP_NTT, ZKPOLY_OP_REORDER);
  }
  if (desc->flags & ~flags_of(operation)) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "flags is 0x%" PRIx64 ", but %s takes only the bits 0x%" PRIx64, desc->flags,
                operation_name(operation), flags_of(operation));
  }
  *shape = (plan_shape){
      .field = f,
      .operation = operation,
      .from_values = desc->flags & ZKPOLY_PLAN_FROM_VALUES,
      .keep_coefficients = desc->flags & ZKPOLY_PLAN_KEEP_COEFFICIENTS,
      .accumulate = desc->flags & ZKPOLY_PLAN_ACCUMULATE,
      .on_circle = desc->flags & ZKPOLY_PLAN_CIRCLE,
      .length = desc->length,
      .batch = desc->batch,
      .point_count = desc->point_count,
      .pairs = desc->pairs,
      .pair_count = desc->pair_count,
  };
  if (shape->on_circle && !has_circle(f)) {
    return FAIL(error, ZKPOLY_BAD_FIELD, "the field's modulus is %s, but CIRCLE needs Mersenne31's, %u",
                element_print(f->modulus).digits, CIRCLE_MODULUS);
  }
  TRY(check_unused(desc, shape, error));
  TRY(check_count("length", desc->length, error));
  TRY(check_count("batch", desc->batch, error));
  if (has_domain(shape)) TRY(check_domain(desc, shape, error));
  if (operation <= ZKPOLY_OP_EXTEND) return place_transform(desc, shape, error);
  if (operation == ZKPOLY_OP_EVALUATE) return place_evaluation(desc, shape, error);
  if (operation == ZKPOLY_OP_QUOTIENT) return place_quotient(desc, shape, error);
  return place_elementwise(desc, shape, error);
}
