#include "fields/circle/reference.h"

#include <stdlib.h>

#include "support/bits.h"

static void multiply_points(const reference_field *f, mp_limb_t *a, const mp_limb_t *b) {
  mp_limb_t by_x[2], by_y[2];
  reference_scale(f, 2, by_x, a, &b[0]);
  reference_scale(f, 2, by_y, a, &b[1]);
  reference_subtract(f, 1, &a[0], &by_x[0], &by_y[1]);
  reference_add(f, 1, &a[1], &by_x[1], &by_y[0]);
}

number reference_circle_power(const reference_field *f, number point, uint64_t exponent) {
  number power = {{1}};
  for (; exponent; exponent /= 2, multiply_points(f, point.limbs, point.limbs)) {
    if (exponent % 2) multiply_points(f, power.limbs, point.limbs);
  }
  return power;
}

number reference_circle_point(const reference_field *f, const reference_circle *domain, uint64_t index) {
  number point = reference_circle_power(f, domain->step, index);
  multiply_points(f, point.limbs, domain->start.limbs);
  if (2 * index >= domain->size) reference_subtract(f, 1, &point.limbs[1], &(mp_limb_t){0}, &point.limbs[1]);
  return point;
}

// 2 x^2 - 1
static void x_of_square(const reference_field *f, unsigned degree, mp_limb_t *x) {
  reference_multiply(f, degree, x, x, x);
  reference_add(f, degree, x, x, x);
  reference_subtract(f, 1, x, x, &(mp_limb_t){1});
}

// What tells index k from index half + k when `half` values are joined with as many more: the points' y when that makes
// the whole domain, before that their x, and before that the x of their squares.
static batch list_twiddles(const reference_field *f, const reference_circle *domain, uint64_t half) {
  uint64_t exponent = larger(1, domain->size / half / 4);
  number point = reference_circle_power(f, domain->start, exponent);
  number step = reference_circle_power(f, domain->step, exponent);
  batch twiddles = batch_create(f, half, 1, 1);
  for (uint64_t k = 0; k < half; k++, multiply_points(f, point.limbs, step.limbs)) {
    twiddles.limbs[k] = point.limbs[2 * half == domain->size];
  }
  return twiddles;
}

typedef struct stage {
  const reference_field *f;
  batch data, twiddles;
  bool inverse;
} stage;

// Columns follow each other, so a stage treats them as one array.
static void butterfly_range(const void *argument, uint64_t begin, uint64_t end) {
  const stage *s = argument;
  for (uint64_t butterfly = begin; butterfly < end; butterfly++) {
    uint64_t k = butterfly & (s->twiddles.rows - 1);
    mp_limb_t *low = s->data.limbs + 2 * butterfly - k, *high = low + s->twiddles.rows, other = *high;
    if (!s->inverse) reference_multiply(s->f, 1, &other, &other, s->twiddles.limbs + k);
    reference_subtract(s->f, 1, high, low, &other);
    reference_add(s->f, 1, low, low, &other);
    if (s->inverse) reference_multiply(s->f, 1, high, high, s->twiddles.limbs + k);
  }
}

static void run_stage(const reference_field *f, const reference_circle *domain, batch data, uint64_t half,
                      bool inverse) {
  stage s = {f, data, list_twiddles(f, domain, half), inverse};
  if (inverse) reference_invert_all(f, &s.twiddles);
  reference_for_ranges(f, data.rows / 2 * data.columns, butterfly_range, &s);
  free(s.twiddles.limbs);
}

static batch bit_reversed(const reference_field *f, const batch *from, uint64_t size) {
  batch to = batch_create(f, size, from->columns, 1);
  for (uint64_t column = 0; column < from->columns; column++) {
    for (uint64_t k = 0; k < from->rows; k++) {
      *batch_at(&to, reverse_bits(k, floor_log2(size)), column) = *batch_at(from, k, column);
    }
  }
  return to;
}

batch reference_circle_values(const reference_field *f, const reference_circle *domain, const batch *coefficients) {
  batch data = bit_reversed(f, coefficients, domain->size);
  for (uint64_t half = 1; half < domain->size; half *= 2) run_stage(f, domain, data, half, false);
  return data;
}

batch reference_circle_coefficients(const reference_field *f, const reference_circle *domain, const batch *values) {
  batch data = batch_copy(f, values);
  for (uint64_t half = domain->size / 2; half; half /= 2) run_stage(f, domain, data, half, true);
  reference_rescale(f, &data, number_invert(f, number_from_integer(f, (long)domain->size)));
  batch coefficients = bit_reversed(f, &data, domain->size);
  free(data.limbs);
  return coefficients;
}

// Folds neighbours with y, then with x, and so on.
number reference_circle_evaluate(const reference_field *f, const batch *coefficients, uint64_t column, number x,
                                 number y) {
  batch terms = batch_create(f, coefficients->rows, 1, f->degree);
  for (uint64_t k = 0; k < coefficients->rows; k++) *batch_at(&terms, k, 0) = *batch_at(coefficients, k, column);
  number factor = y, product;
  for (uint64_t gap = 1; gap < coefficients->rows; gap *= 2, factor = x, x_of_square(f, f->degree, x.limbs)) {
    for (uint64_t k = 0; k + gap < coefficients->rows; k += 2 * gap) {
      reference_multiply(f, f->degree, product.limbs, batch_at(&terms, k + gap, 0), factor.limbs);
      reference_add(f, f->degree, batch_at(&terms, k, 0), batch_at(&terms, k, 0), product.limbs);
    }
  }
  number sum = number_from_limbs(f, f->degree, terms.limbs);
  free(terms.limbs);
  return sum;
}
