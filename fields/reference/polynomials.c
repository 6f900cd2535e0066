#include "fields/reference/polynomials.h"

#include <stdlib.h>
#include <string.h>

#include "support/bits.h"

enum { RANGE = 1 << 14 };

static const number one = {{1}};

void *reference_allocate(uint64_t count, size_t size) {
  void *memory = calloc(larger(count, 1), size);
  if (!memory) abort();
  return memory;
}

batch batch_create(const reference_field *f, uint64_t rows, uint64_t columns, unsigned degree) {
  return (batch){reference_allocate(rows * columns, sizeof(mp_limb_t) * degree * f->limbs), rows, columns, degree,
                 degree * f->limbs};
}

batch batch_copy(const reference_field *f, const batch *from) {
  batch copy = batch_create(f, from->rows, from->columns, from->degree);
  memcpy(copy.limbs, from->limbs, from->rows * from->columns * from->element_limbs * sizeof(mp_limb_t));
  return copy;
}

typedef struct range_loop {
  uint64_t count;
  range_task task;
  const void *argument;
} range_loop;

static void run_range(void *argument, uint64_t index, unsigned worker) {
  (void)worker;
  const range_loop *loop = argument;
  loop->task(loop->argument, index * RANGE, smaller(loop->count, (index + 1) * RANGE));
}

void reference_for_ranges(const reference_field *f, uint64_t count, range_task task, const void *argument) {
  pool_run(f->pool, divide_up(count, RANGE), run_range, &(range_loop){count, task, argument});
}

typedef struct scaling {
  const reference_field *f;
  const batch *b;
  number first, ratio;
} scaling;

static void scale_range(const void *argument, uint64_t begin, uint64_t end) {
  const scaling *s = argument;
  number power = number_multiply(s->f, s->first, number_power(s->f, s->ratio, begin));
  for (uint64_t row = begin; row < end; row++) {
    for (uint64_t column = 0; column < s->b->columns; column++) {
      reference_multiply(s->f, s->b->degree, batch_at(s->b, row, column), batch_at(s->b, row, column), power.limbs);
    }
    reference_multiply(s->f, s->b->degree, power.limbs, power.limbs, s->ratio.limbs);
  }
}

void reference_scale_rows(const reference_field *f, batch *b, number first, number ratio) {
  if (number_equal(first, one) && number_equal(ratio, one)) return;
  reference_for_ranges(f, b->rows, scale_range, &(scaling){f, b, first, ratio});
}

void reference_rescale(const reference_field *f, batch *b, number base) {
  reference_scale(f, (unsigned)(b->rows * b->columns * b->degree), b->limbs, b->limbs, base.limbs);
}

void reference_invert_all(const reference_field *f, batch *b) {
  uint64_t count = b->rows * b->columns;
  batch before = batch_create(f, count, 1, b->degree);
  number product = one;
  for (uint64_t i = 0; i < count; i++) {
    const mp_limb_t *x = batch_at(b, i, 0);
    mpn_copyi(batch_at(&before, i, 0), product.limbs, b->element_limbs);
    if (!mpn_zero_p(x, b->element_limbs)) reference_multiply(f, b->degree, product.limbs, product.limbs, x);
  }
  number inverse = number_invert(f, product);
  while (count--) {
    mp_limb_t *x = batch_at(b, count, 0);
    if (mpn_zero_p(x, b->element_limbs)) continue;
    number original = number_from_limbs(f, b->degree, x);
    reference_multiply(f, b->degree, x, batch_at(&before, count, 0), inverse.limbs);
    reference_multiply(f, b->degree, inverse.limbs, inverse.limbs, original.limbs);
  }
  free(before.limbs);
}

static batch powers(const reference_field *f, uint64_t count, unsigned degree, number first, number ratio) {
  batch b = batch_create(f, count, 1, degree);
  for (uint64_t i = 0; i < count; i++) batch_at(&b, i, 0)[0] = 1;
  reference_scale_rows(f, &b, first, ratio);
  return b;
}

typedef struct stage {
  const reference_field *f;
  const batch *data, *twiddles;
  uint64_t half;
} stage;

// Columns follow each other, so a stage treats them as one array.
static void butterfly_range(const void *argument, uint64_t begin, uint64_t end) {
  const stage *s = argument;
  uint64_t interval = s->twiddles->rows / s->half;
  number product;
  for (uint64_t butterfly = begin; butterfly < end; butterfly++) {
    uint64_t k = butterfly & (s->half - 1);
    mp_limb_t *even = batch_at(s->data, 2 * butterfly - k, 0), *odd = even + s->half * s->data->element_limbs;
    reference_scale(s->f, s->data->degree, product.limbs, odd, batch_at(s->twiddles, k * interval, 0));
    reference_subtract(s->f, s->data->degree, odd, even, product.limbs);
    reference_add(s->f, s->data->degree, even, even, product.limbs);
  }
}

typedef struct gathering {
  const reference_field *f;
  const batch *data, *terms;
} gathering;

// Terms past the size wrap around, since root^size is 1.
static void gather_range(const void *argument, uint64_t begin, uint64_t end) {
  const gathering *g = argument;
  uint64_t size = g->data->rows;
  unsigned bits = floor_log2(size);
  for (uint64_t at = begin; at < end; at++) {
    mp_limb_t *sum = batch_at(g->data, at, 0);
    mpn_zero(sum, g->data->element_limbs);
    for (uint64_t k = reverse_bits(at, bits); k < g->terms->rows; k += size) {
      reference_add(g->f, g->terms->degree, sum, sum, batch_at(g->terms, k, at >> bits));
    }
  }
}

// The textbook radix-2 transform.
static batch transform(const reference_field *f, const batch *terms, uint64_t size, number root) {
  batch data = batch_create(f, size, terms->columns, terms->degree), twiddles = powers(f, size / 2, 1, one, root);
  reference_for_ranges(f, size * data.columns, gather_range, &(gathering){f, &data, terms});
  for (uint64_t half = 1; half < size; half *= 2) {
    reference_for_ranges(f, size / 2 * data.columns, butterfly_range, &(stage){f, &data, &twiddles, half});
  }
  free(twiddles.limbs);
  return data;
}

batch reference_values(const reference_field *f, const batch *coefficients, uint64_t size, number root, number shift,
                       unsigned degree) {
  if (degree == coefficients->degree && number_equal(shift, one)) return transform(f, coefficients, size, root);
  batch terms = batch_create(f, coefficients->rows, coefficients->columns, degree);
  for (uint64_t i = 0; i < terms.rows * terms.columns; i++) {
    mpn_copyi(batch_at(&terms, i, 0), batch_at(coefficients, i, 0), coefficients->element_limbs);
  }
  reference_scale_rows(f, &terms, one, shift);
  batch values = transform(f, &terms, size, root);
  free(terms.limbs);
  return values;
}

batch reference_coefficients(const reference_field *f, const batch *values, number root, number shift) {
  batch coefficients = transform(f, values, values->rows, number_invert(f, root));
  reference_scale_rows(f, &coefficients, number_invert(f, number_from_integer(f, (long)values->rows)),
                       number_invert(f, shift));
  return coefficients;
}

number reference_horner(const reference_field *f, const batch *coefficients, uint64_t column, number point) {
  number sum = {{0}};
  for (uint64_t k = coefficients->rows; k--;) {
    reference_multiply(f, f->degree, sum.limbs, sum.limbs, point.limbs);
    reference_add(f, coefficients->degree, sum.limbs, sum.limbs, batch_at(coefficients, k, column));
  }
  return sum;
}

batch reference_quotient(const reference_field *f, const batch *values, const batch *openings, number root,
                         number shift, number point, number challenge) {
  batch result = powers(f, values->rows, f->degree, shift, root),
        weights = powers(f, values->columns, f->degree, one, challenge);
  for (uint64_t i = 0; i < values->rows; i++)
    reference_subtract(f, f->degree, batch_at(&result, i, 0), batch_at(&result, i, 0), point.limbs);
  reference_invert_all(f, &result);
  number opened = {{0}}, term = {{0}};
  for (uint64_t b = 0; b < values->columns; b++) {
    reference_multiply(f, f->degree, term.limbs, batch_at(&weights, b, 0), batch_at(openings, 0, b));
    reference_subtract(f, f->degree, opened.limbs, opened.limbs, term.limbs);
  }
  for (uint64_t i = 0; i < values->rows; i++) {
    number sum = opened;
    for (uint64_t b = 0; b < values->columns; b++) {
      reference_scale(f, f->degree, term.limbs, batch_at(&weights, b, 0), batch_at(values, i, b));
      reference_add(f, f->degree, sum.limbs, sum.limbs, term.limbs);
    }
    reference_multiply(f, f->degree, batch_at(&result, i, 0), batch_at(&result, i, 0), sum.limbs);
  }
  free(weights.limbs);
  return result;
}
