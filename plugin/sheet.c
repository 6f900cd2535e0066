#include "plugin/sheet.h"

#include "support/bits.h"

enum { SHORTEST_CONTIGUOUS_COLUMN = 32 };

typedef enum axis { AXIS_ROW, AXIS_NODE, AXIS_BATCH, AXIS_COUNT } axis;

sheet sheet_reshape(sheet x, uint64_t rows, uint64_t nodes, uint64_t batch) {
  uint64_t columns = nodes * batch * x.degree;
  bool interleaved = rows < SHORTEST_CONTIGUOUS_COLUMN && columns > 1;
  x.cells.view = (job_view){interleaved ? columns : 1, interleaved ? 1 : rows, 1, 1, false};
  x.nodes = nodes;
  x.batch = batch;
  return x;
}

sheet sheet_reserve(builder *b, uint64_t rows, uint64_t nodes, uint64_t batch, unsigned degree) {
  return sheet_reshape((sheet){reserve(b, rows, nodes * batch * degree, 1, false), .degree = degree}, rows, nodes,
                       batch);
}

sheet sheet_from_row(sheet x, uint64_t row) {
  x.cells = starting_at(x.cells, row, 0);
  return x;
}

sheet sheet_from_node(sheet x, uint64_t node) {
  x.cells = starting_at(x.cells, 0, node);
  return x;
}

static uint64_t stride_along(const sheet *x, axis along) {
  if (along == AXIS_ROW) return x->cells.view.row_stride;
  return x->cells.view.column_stride * (along == AXIS_NODE ? 1 : x->nodes);
}

static uint64_t input_stride_along(const sheet *x, axis along) {
  bool repeats = (along == AXIS_NODE && x->nodes == 1) || (along == AXIS_BATCH && x->batch == 1);
  return repeats ? 0 : stride_along(x, along);
}

static operand with_strides(const sheet *x, uint64_t row_stride, uint64_t column_stride) {
  operand slice = x->cells;
  uint64_t part_stride = x->degree > 1 ? stride_along(x, AXIS_BATCH) * x->batch : 1;
  slice.view = (job_view){row_stride, column_stride, part_stride, x->degree, false};
  return slice;
}

operand sheet_nodes(sheet x) { return with_strides(&x, stride_along(&x, AXIS_ROW), stride_along(&x, AXIS_NODE)); }

operand sheet_first_row(sheet x) { return with_strides(&x, stride_along(&x, AXIS_NODE), stride_along(&x, AXIS_BATCH)); }

void sheet_transform(builder *b, job_kind kind, uint64_t size, sheet from, sheet to, transform_options options) {
  const field *f = b->shape->field;
  element root = field_root(f, floor_log2(size));
  emit(b, &(task){kind, size, to.nodes * to.batch * to.degree, .a = ordered(from.cells, kind == JOB_INVERSE),
                  .out = ordered(to.cells, kind == JOB_FORWARD), .ratio = options.ratio,
                  .input_rows = options.input_rows, .root = options.inverse_root ? element_invert(f, root) : root});
}

// A job has two axes and this has three. Rows and nodes make one if they lie end to end; else the shortest is a loop.
void sheet_multiply(builder *b, uint64_t rows, uint64_t nodes, sheet x, sheet y, sheet out) {
  uint64_t counts[AXIS_COUNT] = {rows, nodes, out.batch};
  if (input_stride_along(&x, AXIS_NODE) == rows * stride_along(&x, AXIS_ROW) &&
      input_stride_along(&y, AXIS_NODE) == rows * stride_along(&y, AXIS_ROW) &&
      stride_along(&out, AXIS_NODE) == rows * stride_along(&out, AXIS_ROW)) {
    counts[AXIS_ROW] *= nodes;
    counts[AXIS_NODE] = 1;
  }
  axis loop = counts[AXIS_NODE] < counts[AXIS_BATCH] ? AXIS_NODE : AXIS_BATCH;
  if (counts[AXIS_ROW] < counts[loop]) loop = AXIS_ROW;
  axis down = loop == AXIS_ROW ? AXIS_NODE : AXIS_ROW;
  axis across = loop == AXIS_BATCH ? AXIS_NODE : AXIS_BATCH;
  task t = {JOB_PRODUCT,
            counts[down],
            counts[across],
            .a = with_strides(&x, input_stride_along(&x, down), input_stride_along(&x, across)),
            .b = with_strides(&y, input_stride_along(&y, down), input_stride_along(&y, across)),
            .out = with_strides(&out, stride_along(&out, down), stride_along(&out, across))};
  for (uint64_t i = 0; i < counts[loop]; i++) {
    emit(b, &t);
    t.a.offset += input_stride_along(&x, loop);
    t.b.offset += input_stride_along(&y, loop);
    t.out.offset += stride_along(&out, loop);
  }
}
