#include "plugin/verify/circle.h"

#include "support/bits.h"

enum { CHUNK = 256 };

static span repeating(const word *x) { return (span){(word *)x, 0, 1}; }

static word negated(const algebra *a, word x) { return x ? a->base.modulus[0] - x : 0; }

complex_value complex_from_plain(const algebra *a, circle_point point) {
  return (complex_value){value_from_integer(a, point.x).words[0], value_from_integer(a, point.y).words[0]};
}

complex_value complex_turned(const algebra *a, complex_value z, bool negate) {
  return negate ? (complex_value){negated(a, z.y), z.x} : (complex_value){z.y, negated(a, z.x)};
}

void complex_real_products(const algebra *a, span out, complex_span z, const complex_value *factor, size_t count) {
  word products[CHUNK];
  span_multiply(a, out, z.x, repeating(&factor->x), count);
  for (size_t first = 0; first < count; first += CHUNK) {
    size_t chunk = smaller(CHUNK, count - first);
    span_multiply(a, span_dense(a, products, 1), span_from(z.y, first), repeating(&factor->y), chunk);
    span_subtract(a, span_from(out, first), span_from(out, first), span_dense(a, products, 1), chunk);
  }
}

// `out` is apart from z.
static void multiply_span(const algebra *a, complex_span out, complex_span z, complex_value factor, size_t count) {
  complex_value turned = complex_turned(a, factor, false);
  complex_real_products(a, out.x, z, &factor, count);
  complex_real_products(a, out.y, z, &turned, count);
}

complex_value complex_multiply(const algebra *a, complex_value left, complex_value right) {
  complex_value product = {0};
  multiply_span(a, (complex_span){repeating(&product.x), repeating(&product.y)},
                (complex_span){repeating(&left.x), repeating(&left.y)}, right, 1);
  return product;
}

complex_value complex_power(const algebra *a, complex_value base, uint64_t exponent) {
  complex_value power = {a->one.words[0], 0};
  for (; exponent; exponent >>= 1, base = complex_multiply(a, base, base)) {
    if (exponent & 1) power = complex_multiply(a, power, base);
  }
  return power;
}

void complex_expand(const algebra *a, complex_span out, const complex_value *factors, unsigned bits) {
  *out.x.at = a->one.words[0];
  *out.y.at = 0;
  for (unsigned j = 0; j < bits; j++)
    multiply_span(a, complex_from(out, (size_t)1 << j), out, factors[j], (size_t)1 << j);
}

value x_of_square(const algebra *a, value x) {
  value square = value_multiply(a, x, x);
  return value_subtract(a, value_add(a, square, square), a->one);
}
