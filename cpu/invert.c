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

// x^p, for one vector.
static strip conjugate(const algebra *a, strip out, strip x, strip frobenius, strip spare) {
  out.degree = 0;
  out = strip_widen(a, out, x.degree, 1);
  for (unsigned i = 0; i < x.degree * x.degree; i++) {
    strip scale = strip_at(a, frobenius, i);
    if (strip_zero_lanes(a, scale)) continue;
    strip_add(a, strip_part(out, i % x.degree), strip_multiply(a, spare, strip_part(x, i / x.degree), scale, 1), 1);
  }
  return out;
}

// x^(p - 2), for one vector.
static void invert_base(const algebra *a, strip x, strip spare) {
  element exponent = element_subtract(a->field, (element){{0}}, element_from_integer(a->field, 2));
  strip square = strip_copy(a, spare, x, 1);
  strip_copy(a, x, a->one, 1);
  for (unsigned bit = 0; bit < a->field->bits; bit++) {
    if (exponent.limb[bit / 64] >> bit % 64 & 1)
      a->kernels->multiply(a->modulus, x.data, x.data, square.data, 1, false);
    a->kernels->multiply(a->modulus, square.data, square.data, square.data, 1, false);
  }
}

typedef struct inversion {
  const algebra *algebra;
  strip frobenius;
  const strip *spare; // the first is for the halves' products, and the rest for single vectors too
} inversion;

// The product of all of x's conjugates is in the base field.
static void invert_vector(const inversion *with, strip x) {
  const algebra *a = with->algebra;
  strip others = a->one, last = x, spare = with->spare[1];
  for (unsigned k = 1; k < x.degree; k++) {
    last = conjugate(a, with->spare[2 + k % 2], last, with->frobenius, spare);
    others = strip_multiply(a, with->spare[4], others, last, 1);
  }
  strip norm = strip_part(strip_multiply(a, x, x, others, 1), 0);
  invert_base(a, norm, spare);
  // Data was taken for multipliers, so its form's factor is there twice over.
  for (unsigned i = 0; i < 2; i++) strip_multiply(a, norm, norm, a->data_one, 1);
  strip_multiply(a, x, others, norm, 1);
}

// Inverts the products of the two halves, and gets each half's inverses from those. Where there is a zero it returns
// false, with x as it was.
static bool invert_halves(const inversion *with, strip x, size_t count, strip products) {
  const algebra *a = with->algebra;
  if (count == 1) {
    if (strip_zero_lanes(a, x)) return false;
    invert_vector(with, x);
    return true;
  }
  size_t pairs = count / 2, rest = count - pairs;
  strip upper = strip_at(a, x, rest), middle = strip_at(a, x, pairs);
  products = strip_multiply(a, products, x, upper, pairs);
  strip_copy(a, strip_at(a, products, pairs), middle, rest - pairs);
  if (!invert_halves(with, products, rest, strip_at(a, products, rest))) return false;
  strip_copy(a, middle, strip_at(a, products, pairs), rest - pairs);
  strip lower_inverses = strip_multiply(a, with->spare[1], products, upper, pairs);
  strip_multiply(a, upper, products, x, pairs);
  strip_copy(a, x, lower_inverses, pairs);
  return true;
}

void strip_invert(const algebra *a, strip x, size_t count, strip frobenius, const strip spare[INVERSION_SPARES]) {
  const inversion with = {a, frobenius, spare};
  if (invert_halves(&with, x, count, spare[0])) return;
  uint16_t zeros[INVERSION_VECTORS];
  for (size_t i = 0; i < count; i++) {
    zeros[i] = (uint16_t)strip_zero_lanes(a, strip_at(a, x, i));
    if (zeros[i]) a->kernels->copy_lanes(strip_at(a, x, i).data, a->one.data, zeros[i]);
  }
  invert_halves(&with, x, count, spare[0]);
  strip zero = strip_widen(a, (strip){spare[1].data, 0, 0}, 1, 1);
  for (size_t i = 0; i < count; i++) {
    if (zeros[i]) a->kernels->copy_lanes(strip_at(a, x, i).data, zero.data, zeros[i]);
  }
}
