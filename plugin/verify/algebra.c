#include "plugin/verify/algebra.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "support/bits.h"

// Extension products go a chunk at a time, so that their partial sums fit on the stack.
enum { CHUNK = 32 };

static span part(const algebra *a, span x, unsigned k) { return (span){x.at + k * a->base.limbs, x.step, 1}; }

static bool is_zero(const algebra *a, span x, size_t index) {
  return mpn_zero_p(x.at + index * x.step, a->base.limbs * x.degree);
}

span span_allocate(const algebra *a, uint64_t count, unsigned degree) {
  return span_dense(a, calloc(larger(count, 1), sizeof(word) * a->base.limbs * degree), degree);
}

void span_release(span s, uint64_t count) {
  if (s.at) sodium_memzero(s.at, count * s.step * sizeof(word));
  free(s.at);
}

void span_copy(const algebra *a, span out, span x, size_t count) {
  size_t held = (size_t)a->base.limbs * x.degree, wanted = (size_t)a->base.limbs * out.degree;
  for (size_t i = 0; i < count; i++) {
    for (size_t k = 0; k < wanted; k++) out.at[i * out.step + k] = k < held ? x.at[i * x.step + k] : 0;
  }
}

void span_add(const algebra *a, span out, span x, span y, size_t count) {
  for (unsigned k = 0; k < out.degree; k++)
    residues_add(&a->base, part(a, out, k), part(a, x, k), part(a, y, k), count);
}

void span_subtract(const algebra *a, span out, span x, span y, size_t count) {
  for (unsigned k = 0; k < out.degree; k++)
    residues_subtract(&a->base, part(a, out, k), part(a, x, k), part(a, y, k), count);
}

// sum += coefficients e_i e_j, for at most a chunk.
static void add_basis_product(const algebra *a, span sum, span coefficients, unsigned i, unsigned j, size_t count) {
  word scaled[CHUNK * FIELD_MAX_LIMBS];
  for (unsigned k = 0; k < sum.degree; k++) {
    span entry = part(a, span_repeating(&a->table[i][j]), k), term = coefficients;
    if (is_zero(a, entry, 0)) continue;
    if (mpn_cmp(entry.at, a->one.words, a->base.limbs) != 0) {
      term = span_dense(a, scaled, 1);
      residues_multiply(&a->base, term, coefficients, entry, count);
    }
    residues_add(&a->base, part(a, sum, k), part(a, sum, k), term, count);
  }
}

static void multiply_chunk(const algebra *a, span out, span x, span y, size_t count) {
  word sums[CHUNK * ZKPOLY_MAX_DEGREE * FIELD_MAX_LIMBS], products[CHUNK * FIELD_MAX_LIMBS];
  span sum = span_dense(a, sums, a->degree), product = span_dense(a, products, 1);
  memset(sums, 0, count * sum.step * sizeof(word));
  for (unsigned i = 0; i < a->degree; i++) {
    for (unsigned j = 0; j < a->degree; j++) {
      residues_multiply(&a->base, product, part(a, x, i), part(a, y, j), count);
      add_basis_product(a, sum, product, i, j, count);
    }
  }
  span_copy(a, out, sum, count);
}

void span_multiply(const algebra *a, span out, span any, span y, size_t count) {
  if (any.degree > 1 && y.degree > 1) {
    for (size_t i = 0; i < count; i += CHUNK) {
      multiply_chunk(a, span_from(out, i), span_from(any, i), span_from(y, i), smaller(CHUNK, count - i));
    }
    return;
  }
  for (unsigned k = 0; k < out.degree; k++) {
    residues_multiply(&a->base, part(a, out, k), part(a, any, any.degree > 1 ? k : 0), part(a, y, y.degree > 1 ? k : 0),
                      count);
  }
}

value span_dot(const algebra *a, span any, span y, size_t count) {
  value sum = {.degree = (unsigned)larger(any.degree, y.degree)};
  for (unsigned i = 0; i < any.degree; i++) {
    for (unsigned j = 0; j < y.degree; j++) {
      word dot[FIELD_MAX_LIMBS];
      residues_dot(&a->base, dot, part(a, any, i), part(a, y, j), count);
      add_basis_product(a, span_repeating(&sum), span_dense(a, dot, 1), i, j, 1);
    }
  }
  return sum;
}

void span_expand(const algebra *a, span out, const value *first, const value *factors, unsigned bits) {
  span_copy(a, out, span_repeating(first), 1);
  for (unsigned j = 0; j < bits; j++) {
    size_t done = (size_t)1 << j;
    span_multiply(a, span_from(out, done), out, span_repeating(&factors[j]), done);
  }
}

void span_powers(const algebra *a, span out, const value *first, value ratio, unsigned bits) {
  value squares[ZKPOLY_MAX_LOG_LENGTH];
  for (unsigned j = 0; j < bits; j++, ratio = value_multiply(a, ratio, ratio)) squares[j] = ratio;
  span_expand(a, out, first, squares, bits);
}

void span_invert(const algebra *a, span x, span scratch, size_t count) {
  value running = a->one;
  running.degree = x.degree;
  span product = span_repeating(&running);
  for (size_t i = 0; i < count; i++) {
    span_copy(a, span_from(scratch, i), product, 1);
    if (!is_zero(a, x, i)) span_multiply(a, product, product, span_from(x, i), 1);
  }
  running = value_invert(a, running);
  for (size_t i = count; i--;) {
    if (is_zero(a, x, i)) continue;
    span_multiply(a, span_from(scratch, i), span_from(scratch, i), product, 1);
    span_multiply(a, product, product, span_from(x, i), 1);
    span_copy(a, span_from(x, i), span_from(scratch, i), 1);
  }
}

// Inverts the products of the two halves, which keeps the vectors long.
void span_invert_nonzero(const algebra *a, span x, span scratch, size_t count) {
  if (count % 2) {
    value last = value_invert(a, value_at(a, x, count - 1));
    span_copy(a, span_from(x, count - 1), span_repeating(&last), 1);
  }
  size_t half = count / 2;
  if (!half) return;
  span high = span_from(x, half), spare = span_from(scratch, half);
  span_multiply(a, scratch, x, high, half);
  span_invert_nonzero(a, scratch, spare, half);
  span_multiply(a, spare, scratch, high, half);
  span_multiply(a, high, scratch, x, half);
  span_copy(a, x, spare, half);
}

value value_at(const algebra *a, span x, size_t index) {
  value copy = {.degree = x.degree};
  span_copy(a, span_repeating(&copy), span_from(x, index), 1);
  return copy;
}

static value from_plain_parts(const algebra *a, const extended *x, unsigned degree) {
  value converted = {.degree = degree};
  span square = {(word *)a->base.radix_powers[2], 0, 1};
  residues_multiply(&a->base, span_dense(a, converted.words, 1), (span){(word *)x, FIELD_MAX_LIMBS, 1}, square, degree);
  return converted;
}

value value_from_integer(const algebra *a, uint64_t integer) {
  return from_plain_parts(a, &(extended){{{{integer}}}}, 1);
}

value value_from_plain(const algebra *a, const extended *x) {
  return from_plain_parts(a, x, extended_is_base(x) ? 1 : a->degree);
}

value value_add(const algebra *a, value x, value y) {
  x.degree = (unsigned)larger(x.degree, y.degree);
  span_add(a, span_repeating(&x), span_repeating(&x), span_repeating(&y), 1);
  return x;
}

value value_subtract(const algebra *a, value x, value y) {
  x.degree = (unsigned)larger(x.degree, y.degree);
  span_subtract(a, span_repeating(&x), span_repeating(&x), span_repeating(&y), 1);
  return x;
}

value value_multiply(const algebra *a, value x, value y) {
  value product = {.degree = (unsigned)larger(x.degree, y.degree)};
  span_multiply(a, span_repeating(&product), span_repeating(&x), span_repeating(&y), 1);
  return product;
}

static value raise(const algebra *a, value x, const word *exponent, unsigned words) {
  value result = a->one;
  result.degree = x.degree;
  span running = span_repeating(&result);
  for (unsigned bit = 64 * (words - 1) + floor_log2(exponent[words - 1]) + 1; bit--;) {
    span_multiply(a, running, running, running, 1);
    if (exponent[bit / 64] >> bit % 64 & 1) span_multiply(a, running, running, span_repeating(&x), 1);
  }
  return result;
}

value value_power(const algebra *a, value x, uint64_t exponent) { return raise(a, x, &exponent, 1); }

// The product of x's other conjugates, over its norm, which is a base element that Fermat's theorem inverts.
value value_invert(const algebra *a, value x) {
  value conjugate = x, others = a->one;
  for (unsigned k = 1; k < x.degree; k++) {
    conjugate = raise(a, conjugate, a->base.modulus, a->base.limbs);
    others = value_multiply(a, others, conjugate);
  }
  value norm = value_multiply(a, x, others);
  norm.degree = 1;
  word exponent[FIELD_MAX_LIMBS];
  mpn_sub_1(exponent, a->base.modulus, a->base.limbs, 2);
  return value_multiply(a, others, raise(a, norm, exponent, a->base.limbs));
}

void algebra_init(algebra *a, const field *f) {
  residues_init(&a->base, f);
  a->degree = f->degree;
  a->one = value_from_integer(a, 1);
  a->radix = value_power(a, value_from_integer(a, 2), 8ULL * f->element_bytes);
  a->from_stored = (value){.degree = 1};
  memcpy(a->from_stored.words, a->base.radix_powers[2], sizeof a->base.radix_powers[2]);
  if (f->montgomery) a->from_stored = value_multiply(a, a->from_stored, value_invert(a, a->radix));
  for (unsigned i = 0; i < f->degree; i++) {
    for (unsigned j = 0; j < f->degree; j++) a->table[i][j] = from_plain_parts(a, &f->product[i][j], f->degree);
  }
}
