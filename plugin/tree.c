// The transposed algorithm. A node is the monic polynomial P of its s points, and for each polynomial f it stands for
// the s leading coefficients of the fractional part of f / P. A child's are the upper half of the cyclic product of
// its parent's with its sibling, and a leaf's one coefficient is f at its point. All nodes of a level go through each
// job together: of c nodes, node j has the children j and j + c.
#include "plugin/tree.h"

#include <math.h>

#include "plugin/sheet.h"
#include "support/bits.h"

// Beyond this many jobs a plan takes too long to make.
enum { MAX_JOBS = 1 << 17 };

typedef struct tree_sizes {
  uint64_t chunk;       // how many coefficients are evaluated at once; transforms have up to twice this size
  uint64_t leaves;      // in each tree
  uint64_t point_group; // how many points go into one forest
  uint64_t batch_group; // how many polynomials go down it at once
} tree_sizes;

typedef struct forest {
  builder *b;
  tree_sizes sizes;
  uint64_t trees, first_point, points;
  operand two;
  // Level k has the values of the nodes of 2^k points at the roots of order 2^(k+1), in reversed order.
  sheet levels[ZKPOLY_MAX_LOG_LENGTH];
  sheet series; // the reciprocal of each root's reversal, at the inverse roots of order 2 * chunk
} forest;

static tree_sizes choose_sizes(const tuning *tune, const plan_shape *shape) {
  const field *f = shape->field;
  uint64_t point_bytes = (uint64_t)f->degree * f->element_bytes;
  uint64_t log_chunk = smaller(ceil_log2(shape->length), smaller(f->two_adicity, ZKPOLY_MAX_LOG_LENGTH) - 1);
  uint64_t depth = smaller(ceil_log2(shape->point_count), log_chunk);
  uint64_t most_points = tune->tree_bytes / (2 * point_bytes * (depth + 1));
  depth = smaller(depth, floor_log2(most_points));
  tree_sizes sizes = {.chunk = UINT64_C(1) << log_chunk, .leaves = UINT64_C(1) << depth};
  uint64_t trees = larger(smaller(((shape->point_count - 1) >> depth) + 1, most_points >> log_chunk), 1);
  sizes.point_group = trees * sizes.leaves;
  sizes.batch_group = smaller(shape->batch, (tune->group_bytes >> log_chunk) / (4 * trees * point_bytes) + 1);
  return sizes;
}

double tree_cost(const tuning *tune, const plan_shape *shape) {
  const field *f = shape->field;
  tree_sizes sizes = choose_sizes(tune, shape);
  if (sizes.leaves < 2) return INFINITY;
  double depth = floor_log2(sizes.leaves);
  double forests = (double)divide_up(shape->point_count, sizes.point_group);
  double chunks = (double)divide_up(shape->length, sizes.chunk);
  double descents = chunks * (double)divide_up(shape->batch, sizes.batch_group);
  double jobs = forests * (4 * depth + 5.0 * floor_log2(sizes.chunk) + descents * (4 * depth + 4));
  if (jobs > MAX_JOBS) return INFINITY;

  // Each of these is per base element. An average level's transforms are half as deep as the tree.
  double product = 3 * f->degree * product_cost(f) + pass_cost(tune, f);
  double level = transform_cost(tune, f, UINT64_C(1) << floor_log2(sizes.leaves) / 2);
  double top = transform_cost(tune, f, 2 * sizes.chunk);
  double leaves = (double)sizes.leaves;
  double chunk = (double)sizes.chunk;
  double up = leaves * depth * (2 * level + 2 * product) + chunk * (14 * top + 8 * product);
  double down = leaves * depth * (3 * level + 2 * product) + chunk * (4 * top + 2 * product);
  double trees = (double)divide_up(shape->point_count, sizes.leaves);
  return jobs * tune->job_cost + trees * f->degree * (up + chunks * (double)shape->batch * down);
}

// The nodes' values at the roots of their own order s are the first half of `level`. They are also those of the node
// less x^s - 1, and on the odd roots that fill the second half x^s is -1.
static void complete_level(forest *w, sheet level, uint64_t s) {
  builder *b = w->b;
  const field *f = b->shape->field;
  uint64_t top = b->workspace_top;
  sheet odd = sheet_from_row(level, s);
  sheet known = level;
  if (s > 1) {
    sheet coefficients = sheet_reserve(b, s, level.nodes, 1, f->degree);
    sheet_transform(b, JOB_INVERSE, s, level, coefficients, (transform_options){0});
    sheet_transform(b, JOB_FORWARD, s, coefficients, odd,
                    (transform_options){.ratio = constant(field_root(f, floor_log2(s) + 1))});
    known = odd;
  }
  emit(b, &(task){JOB_SUBTRACT, s, level.nodes, .a = sheet_nodes(known), .b = w->two, .out = sheet_nodes(odd)});
  b->workspace_top = top;
}

// Writes the roots' values at the roots of unity of their own order. Leaves past the last point take the point 0.
static void climb(forest *w, sheet roots) {
  builder *b = w->b;
  uint64_t nodes = w->trees * w->sizes.leaves;
  unsigned depth = floor_log2(w->sizes.leaves);
  operand leaves = transposed(sheet_nodes(w->levels[0]));
  emit(b, &(task){JOB_POWERS, nodes, 1, .out = leaves});
  emit(b, &(task){JOB_SUBTRACT, w->points, 1, .a = leaves,
                  .b = starting_at(caller_operand(b, ROLE_POINTS), w->first_point, 0), .out = leaves});
  for (unsigned k = 0; k < depth; k++) {
    uint64_t s = UINT64_C(1) << k;
    complete_level(w, w->levels[k], s);
    nodes /= 2;
    operand children = sheet_nodes(w->levels[k]);
    emit(b, &(task){JOB_PRODUCT, 2 * s, nodes, .a = children, .b = starting_at(children, 0, nodes),
                    .out = sheet_nodes(k + 1 < depth ? w->levels[k + 1] : roots)});
  }
}

// Each root with its coefficients reversed. Interpolating at the inverse roots gives that modulo x^leaves - 1.
static sheet reverse_roots(forest *w, sheet roots) {
  builder *b = w->b;
  uint64_t leaves = w->sizes.leaves;
  sheet reversals = sheet_reserve(b, 2 * leaves, w->trees, 1, roots.degree);
  sheet_transform(b, JOB_INVERSE, leaves, roots, reversals, (transform_options){.inverse_root = true});
  operand first = sheet_nodes(reversals);
  operand one = reserve_scalar(b, (scalar_source){.kind = FROM_ONE}, 1);
  emit(b, &(task){JOB_SUBTRACT, 1, w->trees, .a = first, .b = one, .out = starting_at(first, leaves, 0)});
  emit(b, &(task){JOB_POWERS, 1, w->trees, .out = first});
  return reversals;
}

// Newton's iteration: g (2 - q g) has twice as many terms of 1 / q as g has.
static void invert_series(forest *w, sheet reversals) {
  builder *b = w->b;
  const field *f = b->shape->field;
  uint64_t chunk = w->sizes.chunk;
  sheet room = sheet_reserve(b, 2 * chunk, w->trees, 1, f->degree);
  sheet known = reversals; // its first term, 1, is the reciprocal's too
  for (uint64_t terms = 1; terms < chunk; terms *= 2) {
    uint64_t size = 4 * terms;
    sheet guess = sheet_reshape(w->series, size, w->trees, 1);
    sheet next = sheet_reshape(room, size, w->trees, 1);
    sheet_transform(b, JOB_FORWARD, size, known, guess, (transform_options){.input_rows = terms});
    sheet_transform(b, JOB_FORWARD, size, reversals, next,
                    (transform_options){.input_rows = smaller(2 * terms, w->sizes.leaves + 1)});
    operand g = sheet_nodes(guess);
    operand q = sheet_nodes(next);
    emit(b, &(task){JOB_PRODUCT, size, w->trees, .a = q, .b = g, .c = w->two, .out = q});
    emit(b,
         &(task){JOB_PRODUCT, size, w->trees, .a = q, .b = g, .out = q, .factor = negated_constant(f, (element){{1}})});
    sheet_transform(b, JOB_INVERSE, size, next, next, (transform_options){0});
    known = next;
  }
  sheet_transform(b, JOB_FORWARD, 2 * chunk, known, w->series,
                  (transform_options){.input_rows = chunk, .inverse_root = true});
}

static void grow(forest *w) {
  builder *b = w->b;
  unsigned degree = b->shape->field->degree;
  uint64_t leaves = w->sizes.leaves;
  w->two = reserve_scalar(b, constant(element_from_integer(b->shape->field, 2)), 1);
  for (unsigned k = 0; k < floor_log2(leaves); k++) {
    w->levels[k] = sheet_reserve(b, UINT64_C(2) << k, w->trees * (leaves >> k), 1, degree);
  }
  w->series = sheet_reserve(b, 2 * w->sizes.chunk, w->trees, 1, degree);
  uint64_t top = b->workspace_top;
  sheet roots = sheet_reserve(b, leaves, w->trees, 1, degree);
  climb(w, roots);
  invert_series(w, reverse_roots(w, roots));
  b->workspace_top = top;
}

// Returns the values of `batch` polynomials of `length` coefficients, with a row for each point.
static operand descend(forest *w, operand coefficients, uint64_t length, uint64_t batch) {
  builder *b = w->b;
  const field *f = b->shape->field;
  uint64_t size = 2 * w->sizes.chunk;
  sheet room = sheet_reserve(b, size, w->trees, batch, f->degree);
  uint64_t top = b->workspace_top;

  // The roots' fractions are a correlation of the coefficients with the series.
  sheet values = sheet_reserve(b, size, 1, batch, 1);
  emit(b, &(task){JOB_FORWARD, size, batch, .a = coefficients, .out = ordered(values.cells, true), .input_rows = length,
                  .root = field_root(f, floor_log2(size))});
  sheet_multiply(b, size, w->trees, values, w->series, room);
  sheet_transform(b, JOB_INVERSE, size, room, room, (transform_options){0});
  b->workspace_top = top;

  sheet spare = sheet_reserve(b, w->sizes.leaves, w->trees, batch, f->degree);
  sheet fractions = room;
  for (uint64_t s = w->sizes.leaves, nodes = w->trees; s > 1; s /= 2, nodes *= 2) {
    sheet siblings = w->levels[floor_log2(s) - 1];
    sheet parents = sheet_reshape(spare, s, nodes, batch);
    sheet children = sheet_reshape(room, s, 2 * nodes, batch);
    sheet_transform(b, JOB_FORWARD, s, fractions, parents, (transform_options){0});
    sheet_multiply(b, s, nodes, parents, sheet_from_node(siblings, nodes), children);
    sheet_multiply(b, s, nodes, parents, siblings, sheet_from_node(children, nodes));
    sheet_transform(b, JOB_INVERSE, s, children, children, (transform_options){0});
    fractions = sheet_from_row(children, s / 2);
  }
  return sheet_first_row(fractions);
}

// The coefficients from index * chunk on. In reversed order they are every chunks-th, again in reversed order.
static operand chunk_of(operand coefficients, uint64_t index, uint64_t chunk, uint64_t chunks) {
  if (!coefficients.view.reversed) return starting_at(coefficients, index * chunk, 0);
  operand part = starting_at(coefficients, reverse_bits(index, floor_log2(chunks)), 0);
  part.view.row_stride *= chunks;
  return part;
}

// Joins the chunks by Horner's rule in point^chunk.
static void evaluate_batch(forest *w, operand coefficients) {
  builder *b = w->b;
  const plan_shape *shape = b->shape;
  uint64_t chunk = w->sizes.chunk;
  uint64_t chunks = divide_up(shape->length, chunk);
  scalar_source minus_one = negated_constant(shape->field, (element){{1}});
  operand negated_powers = {0};
  if (chunks > 1) {
    negated_powers = reserve(b, w->points, 1, shape->field->degree, false);
    emit(b, &(task){JOB_RAISE, w->points, 1, .a = starting_at(caller_operand(b, ROLE_POINTS), w->first_point, 0),
                    .out = negated_powers, .squarings = floor_log2(chunk)});
    emit(b, &(task){JOB_PRODUCT, w->points, 1, .a = negated_powers, .out = negated_powers, .factor = minus_one});
  }
  uint64_t top = b->workspace_top;
  for (uint64_t first = 0; first < shape->batch; first += w->sizes.batch_group) {
    uint64_t batch = smaller(w->sizes.batch_group, shape->batch - first);
    operand output = starting_at(caller_operand(b, ROLE_OUTPUT), w->first_point, first);
    for (uint64_t index = chunks; index--;) {
      operand part = chunk_of(starting_at(coefficients, 0, first), index, chunk, chunks);
      operand values = descend(w, part, smaller(chunk, shape->length - index * chunk), batch);
      if (index == chunks - 1) {
        emit(b, &(task){JOB_PRODUCT, w->points, batch, .a = values, .out = output});
      } else {
        emit(b, &(task){JOB_PRODUCT, w->points, batch, .a = output, .b = across_columns(negated_powers), .c = values,
                        .out = output, .factor = minus_one});
      }
      b->workspace_top = top;
    }
  }
}

void emit_tree_evaluation(builder *b, const tuning *tune, operand coefficients) {
  const plan_shape *shape = b->shape;
  forest w = {.b = b, .sizes = choose_sizes(tune, shape)};
  uint64_t top = b->workspace_top;
  for (; w.first_point < shape->point_count; w.first_point += w.points) {
    w.points = smaller(w.sizes.point_group, shape->point_count - w.first_point);
    w.trees = divide_up(w.points, w.sizes.leaves);
    grow(&w);
    evaluate_batch(&w, coefficients);
    b->workspace_top = top;
  }
}
