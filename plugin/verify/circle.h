// The verifier's own complex numbers over the base field, which are the points of the circle.
#ifndef ZKPOLY_PLUGIN_VERIFY_CIRCLE_H
#define ZKPOLY_PLUGIN_VERIFY_CIRCLE_H

#include "fields/circle/circle.h"
#include "plugin/verify/algebra.h"

// The circle's field has one word.
typedef struct complex_value {
  word x, y;
} complex_value;

typedef struct complex_span {
  span x, y;
} complex_span;

static inline complex_span complex_from(complex_span s, size_t first) {
  return (complex_span){span_from(s.x, first), span_from(s.y, first)};
}

complex_value complex_from_plain(const algebra *a, circle_point point);
complex_value complex_multiply(const algebra *a, complex_value left, complex_value right);
complex_value complex_power(const algebra *a, complex_value base, uint64_t exponent);
// The factor whose product with any number has, as its x, the y of this one's product; or that y negated.
complex_value complex_turned(const algebra *a, complex_value z, bool negate);
// out[i] is the product of factors[j] for each bit j of i, for i below 2^bits.
void complex_expand(const algebra *a, complex_span out, const complex_value *factors, unsigned bits);
// out[i] is the x of z[i] factor.
void complex_real_products(const algebra *a, span out, complex_span z, const complex_value *factor, size_t count);

// 2 x^2 - 1, in the base field or the extension.
value x_of_square(const algebra *a, value x);

#endif
