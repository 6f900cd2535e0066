// A weighted sum of evaluations is a weighted sum of the input, with the same mixture of the points' powers.
#include "plugin/verify/evaluation.h"

#include <stdlib.h>

#include "plugin/verify/power_sums.h"
#include "support/bits.h"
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
static zkpoly_status add_pairs(const inspection *in, summand input, span points, const axis *results, span totals,
                               zkpoly_error *error) {
  const algebra *a = in->algebra;
  uint64_t count = results->length;
  numbered_pair *sorted = calloc(count, sizeof *sorted);
  input.rows.points = span_allocate(a, count, points.degree);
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
      span_copy(a, span_from(input.rows.points, i - first), span_from(points, sorted[i].pair.point), 1);
      span_copy(a, span_every(span_from(input.rows.mix, i - first), end - first),
                span_every(span_from(results->shared, sorted[i].number), (size_t)1 << results->tile_bits), in->rounds);
    }
    status = add_mixture(in, input, totals, error);
  }
  span_release(input.rows.mix, in->rounds * count);
  span_release(input.rows.points, count);
  free(sorted);
  return status;
}

static zkpoly_status add_results(const inspection *in, summand input, span points, const axis *results, span totals,
                                 zkpoly_error *error) {
  const algebra *a = in->algebra;
  const plan_shape *shape = inspect_shape(in->plan);
  uint64_t count = shape->point_count;
  TRY(read_tile(in, ROLE_POINTS, (selection){0, count, 1, count}, (selection){0, 1, 1, 1}, points.at, error));
  span_multiply(a, points, points, span_repeating(&a->from_stored), count);
  if (shape->pairs) return add_pairs(in, input, points, results, totals, error);

  // Closes the gaps between the rounds.
  for (unsigned round = 1; round < in->rounds; round++) {
    span_copy(a, span_from(results->shared, round * count),
              span_from(results->shared, (size_t)round << results->tile_bits), count);
  }
  input.rows.points = points;
  input.rows.point_count = count;
  input.rows.mix = results->shared;
  return add_mixture(in, input, totals, error);
}

zkpoly_status add_expected_evaluations(const inspection *in, summand input, const weighting *result_rows, span totals,
                                       zkpoly_error *error) {
  const plan_shape *shape = inspect_shape(in->plan);
  uint64_t rows = shape->matrices[ROLE_OUTPUT].rows;
  if (!shape->length) return ZKPOLY_OK;
  input.rows.secrets = (span){0};
  // As one tile, the axis holds every result's weight.
  axis results = {.algebra = in->algebra,
                  .weighting = result_rows,
                  .rounds = in->rounds,
                  .length = rows,
                  .tile_bits = ceil_log2(rows)};
  span points = span_allocate(in->algebra, shape->point_count, shape->matrices[ROLE_POINTS].degree);
  zkpoly_status status = points.at && axis_prepare(&results) ? add_results(in, input, points, &results, totals, error)
                                                             : refuse_memory(error);
  axis_release(&results);
  span_release(points, shape->point_count);
  return status;
}
