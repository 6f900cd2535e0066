// A weighted sum of evaluations is a weighted sum of the input, with the same mixture of the points' powers.
#include "plugin/verify/evaluation.h"

#include <stdlib.h>

#include "plugin/verify/power_sums.h"
#include "support/failure.h"

typedef struct numbered_pair {
  zkpoly_pair pair;
  uint64_t number;
} numbered_pair;

static zkpoly_status add_mixture(const inspection *in, summand input, span totals, zkpoly_error *error) {
  uint64_t length = inspect_shape(in->plan)->length;
  if (!power_sums_pay(in, length, input.rows.point_count)) return add_weighted_sum(in, &input, totals, error);
  span table = span_allocate(in->algebra, in->rounds * length, input.rows.points.degree);
  zkpoly_status status = table.at ? tabulate_power_sums(in, &input.rows, length, table, error) : refuse_memory(error);
  if (status == ZKPOLY_OK) status = add_weighted_sum(in, &input, totals, error);
  span_release(table, in->rounds * length);
  return status;
}

static int compare_polynomials(const void *left, const void *right) {
  uint32_t a = ((const numbered_pair *)left)->pair.polynomial, b = ((const numbered_pair *)right)->pair.polynomial;
  return (a > b) - (a < b);
}

// The weights of pairs do not split into rows and columns, so each polynomial takes a pass of its own.
static zkpoly_status add_pairs(const inspection *in, summand input, span totals, zkpoly_error *error) {
  const algebra *a = in->algebra;
  uint64_t count = inspect_shape(in->plan)->pair_count, width = point_elements(&input.rows);
  span points = input.rows.points, result_weights = input.rows.mix;
  numbered_pair *sorted = calloc(count, sizeof *sorted);
  input.rows.points = span_allocate(a, count * width, points.degree);
  input.rows.mix = span_allocate(a, in->rounds * count, 1);
  input.one_column = true;
  zkpoly_status status = sorted && input.rows.points.at && input.rows.mix.at ? ZKPOLY_OK : refuse_memory(error);
  if (status == ZKPOLY_OK) {
    for (uint64_t i = 0; i < count; i++) sorted[i] = (numbered_pair){inspect_shape(in->plan)->pairs[i], i};
    qsort(sorted, count, sizeof *sorted, compare_polynomials);
  }
  for (uint64_t first = 0, end = 0; status == ZKPOLY_OK && first < count; first = end) {
    input.column = sorted[first].pair.polynomial;
    while (end < count && sorted[end].pair.polynomial == input.column) end++;
    input.rows.point_count = end - first;
    for (uint64_t i = first; i < end; i++) {
      span_copy(a, span_from(input.rows.points, (i - first) * width), span_from(points, sorted[i].pair.point * width),
                width);
      span_copy(a, span_every(span_from(input.rows.mix, i - first), end - first),
                span_every(span_from(result_weights, sorted[i].number), count), in->rounds);
    }
    status = add_mixture(in, input, totals, error);
  }
  span_release(input.rows.mix, in->rounds * count);
  span_release(input.rows.points, count * width);
  free(sorted);
  return status;
}

zkpoly_status add_expected_evaluations(const inspection *in, summand input, span result_weights, span totals,
                                       zkpoly_error *error) {
  const algebra *a = in->algebra;
  const plan_shape *shape = inspect_shape(in->plan);
  const matrix *m = &shape->matrices[ROLE_POINTS];
  if (!shape->length) return ZKPOLY_OK;
  uint64_t elements = m->rows * m->columns;
  span points = span_allocate(a, elements, m->degree);
  if (!points.at) return refuse_memory(error);
  input.rows.secrets = (span){0};
  input.rows.circle = circle_of(shape, ROLE_INPUT);
  input.rows.points = points;
  input.rows.point_count = m->rows;
  input.rows.mix = result_weights;
  zkpoly_status status = read_tile(in, ROLE_POINTS, (selection){0, m->rows, 1, m->rows},
                                   (selection){0, m->columns, 1, m->columns}, points.at, error);
  if (status == ZKPOLY_OK) {
    span_multiply(a, points, points, span_repeating(&a->from_stored), elements);
    status = (shape->pairs ? add_pairs : add_mixture)(in, input, totals, error);
  }
  span_release(points, elements);
  return status;
}
