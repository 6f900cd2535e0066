#include "cpu/invert.h"

unsigned strip_zero_lanes(const algebra *a, strip x) {
  unsigned lanes = a->kernels->zero_lanes(x.data);
  for (unsigned k = 1; k < x.degree && lanes; k++) lanes &= a->kernels->zero_lanes(strip_part(x, k).data);
  return lanes;
}

void write_frobenius(const algebra *a, strip out) {
  const field *f = a->field;
  for (unsigned i = 0; i < f->degree * f->degree; i++) {
    strip_spread_base(a, strip_at(a, out, i), &f->frobenius[i / f->degree].part[i % f->degree]);
  }
}

// x^p.
static strip conjugate(const algebra *a, strip out, strip x, size_t count, strip frobenius, strip spare) {
  out.degree = 0;
  out = strip_widen(a, out, x.degree, count);
  for (unsigned i = 0; i < x.degree * x.degree; i++) {
    strip scale = strip_at(a, frobenius, i);
    if (strip_zero_lanes(a, scale)) continue;
    strip term = strip_scale(a, spare, strip_part(x, i / x.degree), scale, count);
    strip_add(a, strip_part(out, i % x.degree), term, count);
  }
  return out;
}

// x^(p - 2), for one vector.
static void invert_vector(const algebra *a, strip x, strip spare) {
  element exponent = element_subtract(a->field, (element){{0}}, element_from_integer(a->field, 2));
  strip square = strip_copy(a, spare, x, 1);
  strip_copy(a, x, a->one, 1);
  for (unsigned bit = 0; bit < a->field->bits; bit++) {
    if (exponent.limb[bit / 64] >> bit % 64 & 1) strip_multiply(a, x, x, square, 1);
    strip_multiply(a, square, square, square, 1);
  }
}

// Inverts the products of the two halves, and gets each half's inverses from those. Nothing is zero.
static void invert_halves(const algebra *a, strip x, size_t count, strip products, strip spare) {
  if (count == 1) {
    invert_vector(a, x, spare);
    return;
  }
  size_t pairs = count / 2, rest = count - pairs;
  strip upper = strip_at(a, x, rest), middle = strip_at(a, x, pairs);
  products = strip_multiply(a, products, x, upper, pairs);
  strip_copy(a, strip_at(a, products, pairs), middle, rest - pairs);
  invert_halves(a, products, rest, strip_at(a, products, rest), spare);
  strip lower_inverses = strip_multiply(a, spare, products, upper, pairs);
  strip_multiply(a, upper, products, x, pairs);
  strip_copy(a, x, lower_inverses, pairs);
  strip_copy(a, middle, strip_at(a, products, pairs), rest - pairs);
}

// Out of place, so that the zeros can be told afterwards.
static strip invert_base(const algebra *a, strip out, strip x, size_t count, strip products, strip spare) {
  out = strip_copy(a, out, x, count);
  for (size_t i = 0; i < count; i++) {
    unsigned zeros = strip_zero_lanes(a, strip_at(a, x, i));
    if (zeros) a->kernels->copy_lanes(strip_at(a, out, i).data, a->one.data, zeros);
  }
  invert_halves(a, out, count, products, spare);
  for (size_t i = 0; i < count; i++) {
    unsigned zeros = strip_zero_lanes(a, strip_at(a, x, i));
    if (zeros) a->kernels->copy_lanes(strip_at(a, out, i).data, strip_at(a, x, i).data, zeros);
  }
  return out;
}

// The product of all of x's conjugates is in the base field.
strip strip_invert(const algebra *a, strip x, size_t count, strip frobenius, const strip spare[4]) {
  if (x.degree == 1) return strip_copy(a, x, invert_base(a, spare[0], x, count, spare[1], spare[2]), count);
  strip others = spare[3], last = x;
  for (unsigned k = 1; k < x.degree; k++) {
    last = conjugate(a, spare[k % 2], last, count, frobenius, spare[2]);
    others = k == 1 ? strip_copy(a, others, last, count) : strip_multiply(a, others, others, last, count);
  }
  strip norm = strip_part(strip_multiply(a, x, x, others, count), 0);
  return strip_multiply(a, x, others, invert_base(a, spare[0], norm, count, spare[1], spare[2]), count);
}
