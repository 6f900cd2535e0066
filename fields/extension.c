// Extensions, as the multiplication table of a basis.
#include "fields/extension.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fields/element.h"
#include "support/bits.h"
#include "support/failure.h"

bool extended_is_base(const extended *x) {
  for (unsigned k = 1; k < ZKPOLY_MAX_DEGREE; k++) {
    if (element_is_nonzero(x->part[k])) return false;
  }
  return true;
}

static bool extended_equal(const extended *a, const extended *b) { return memcmp(a, b, sizeof *a) == 0; }

static extended basis_element(unsigned index) {
  extended x = {0};
  x.part[index].limb[0] = 1;
  return x;
}

// Most tables are mostly zeros.
static void add_multiple(const field *f, extended *sum, const extended *x, element factor) {
  for (unsigned k = 0; k < f->degree; k++) {
    if (!element_is_nonzero(x->part[k])) continue;
    sum->part[k] = element_add(f, sum->part[k], element_multiply(f, x->part[k], factor));
  }
}

extended extended_multiply(const field *f, const extended *a, const extended *b) {
  extended sum = {0};
  for (unsigned i = 0; i < f->degree; i++) {
    for (unsigned j = 0; j < f->degree; j++) {
      element factor = element_multiply(f, a->part[i], b->part[j]);
      if (element_is_nonzero(factor)) add_multiple(f, &sum, &f->product[i][j], factor);
    }
  }
  return sum;
}

static extended raise(const field *f, const extended *base, const element *exponent, unsigned bits) {
  extended result = basis_element(0);
  while (bits--) {
    result = extended_multiply(f, &result, &result);
    if (element_bit(exponent, bits)) result = extended_multiply(f, &result, base);
  }
  return result;
}

extended extended_power(const field *f, const extended *base, uint64_t exponent) {
  if (extended_is_base(base)) return (extended){{element_power(f, base->part[0], exponent)}};
  return raise(f, base, &(element){{exponent}}, floor_log2(exponent) + 1);
}

static void table_from_polynomial(field *f, const extended *low_coefficients) {
  unsigned degree = f->degree;
  extended power = basis_element(0);
  for (unsigned exponent = 0; exponent < 2 * degree - 1; exponent++) {
    for (unsigned i = 0; i < degree; i++) {
      if (exponent >= i && exponent - i < degree) f->product[i][exponent - i] = power;
    }
    element overflow = element_subtract(f, (element){{0}}, power.part[degree - 1]);
    memmove(power.part + 1, power.part, (degree - 1) * sizeof(element));
    power.part[0] = (element){{0}};
    add_multiple(f, &power, low_coefficients, overflow);
  }
}

static extended load_parts(const field *f, const void *bytes, size_t index) {
  extended x = {0};
  for (unsigned k = 0; k < f->degree; k++) {
    x.part[k] = element_load(f, (const uint8_t *)bytes + (index * f->degree + k) * f->element_bytes);
  }
  return x;
}

static zkpoly_status check_length(const field *f, const char *name, zkpoly_scalar scalar, unsigned elements,
                                  zkpoly_error *error) {
  if (!scalar.data)
    return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s has %" PRIu64 " bytes but null data", name, scalar.bytes);
  if (scalar.bytes == (uint64_t)elements * f->element_bytes) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_SCALAR, "%s has %" PRIu64 " bytes, but degree %u needs %u elements of %u bytes", name,
              scalar.bytes, f->degree, elements, f->element_bytes);
}

static extended from_small_parts(const field *f, const int *parts) {
  extended x = {0};
  for (unsigned k = 0; k < f->degree; k++) {
    element magnitude = element_from_integer(f, (uint64_t)abs(parts[k]));
    x.part[k] = parts[k] < 0 ? element_subtract(f, (element){{0}}, magnitude) : magnitude;
  }
  return x;
}

static zkpoly_status use_builtin_polynomial(field *f, const builtin_field *builtin, zkpoly_error *error) {
  if (f->degree == 4 && builtin && builtin->quartic_table[0][0][0]) {
    for (unsigned at = 0; at < 4 * 4; at++) {
      f->product[at / 4][at % 4] = from_small_parts(f, builtin->quartic_table[at / 4][at % 4]);
    }
    return ZKPOLY_OK;
  }
  if (f->degree > 1 && (!builtin || !builtin->polynomial[f->degree][0])) {
    return FAIL(error, ZKPOLY_BAD_FIELD,
                "degree is %u, for which %s has no built-in polynomial; give a polynomial or a table", f->degree,
                builtin ? builtin->name : "this modulus");
  }
  extended low_coefficients = builtin ? from_small_parts(f, builtin->polynomial[f->degree]) : (extended){0};
  table_from_polynomial(f, &low_coefficients);
  return ZKPOLY_OK;
}

static zkpoly_status use_polynomial(field *f, zkpoly_scalar polynomial, zkpoly_error *error) {
  TRY(check_length(f, "polynomial", polynomial, f->degree, error));
  extended low_coefficients = load_parts(f, polynomial.data, 0);
  table_from_polynomial(f, &low_coefficients);
  return ZKPOLY_OK;
}

static zkpoly_status check_unit_and_commutativity(const field *f, unsigned i, unsigned j, zkpoly_error *error) {
  extended left = basis_element(i);
  if (j == 0 && !extended_equal(&f->product[i][0], &left)) {
    return FAIL(error, ZKPOLY_BAD_FIELD, "table has e_%u e_0 unequal to e_%u, but e_0 must be 1", i, i);
  }
  if (!extended_equal(&f->product[i][j], &f->product[j][i])) {
    return FAIL(error, ZKPOLY_BAD_FIELD, "table is not commutative: e_%u e_%u and e_%u e_%u differ", i, j, j, i);
  }
  return ZKPOLY_OK;
}

static zkpoly_status check_associativity(const field *f, unsigned i, unsigned j, zkpoly_error *error) {
  extended left = basis_element(i);
  for (unsigned k = 0; k < f->degree; k++) {
    extended right = basis_element(k);
    extended one_way = extended_multiply(f, &f->product[i][j], &right);
    extended other_way = extended_multiply(f, &left, &f->product[j][k]);
    if (!extended_equal(&one_way, &other_way)) {
      return FAIL(error, ZKPOLY_BAD_FIELD, "table is not associative for e_%u e_%u e_%u", i, j, k);
    }
  }
  return ZKPOLY_OK;
}

static zkpoly_status use_table(field *f, zkpoly_scalar table, zkpoly_error *error) {
  unsigned degree = f->degree;
  TRY(check_length(f, "table", table, degree * degree * degree, error));
  for (unsigned at = 0; at < degree * degree; at++)
    f->product[at / degree][at % degree] = load_parts(f, table.data, at);
  for (unsigned at = 0; at < degree * degree; at++)
    TRY(check_unit_and_commutativity(f, at / degree, at % degree, error));
  for (unsigned at = 0; at < degree * degree; at++) TRY(check_associativity(f, at / degree, at % degree, error));
  return ZKPOLY_OK;
}

// The rank of x -> x^p - eigenvalue * x.
static unsigned frobenius_rank(const field *f, element eigenvalue) {
  extended rows[ZKPOLY_MAX_DEGREE];
  for (unsigned i = 0; i < f->degree; i++) {
    rows[i] = f->frobenius[i];
    rows[i].part[i] = element_subtract(f, rows[i].part[i], eigenvalue);
  }
  unsigned rank = 0;
  for (unsigned i = 0; i < f->degree; i++) {
    unsigned pivot = 0;
    while (pivot < f->degree && !element_is_nonzero(rows[i].part[pivot])) pivot++;
    if (pivot == f->degree) continue;
    rank++;
    element scale = element_subtract(f, (element){{0}}, element_invert(f, rows[i].part[pivot]));
    for (unsigned j = i + 1; j < f->degree; j++) {
      add_multiple(f, &rows[j], &rows[i], element_multiply(f, rows[j].part[pivot], scale));
    }
  }
  return rank;
}

// Berlekamp's criterion: a finite commutative algebra is a product of fields when x -> x^p is injective, and has as
// many factors as that map has independent fixed points.
static bool is_a_field(const field *f) {
  return frobenius_rank(f, (element){{0}}) == f->degree && frobenius_rank(f, (element){{1}}) == f->degree - 1;
}

zkpoly_status extension_init(field *f, const builtin_field *builtin, const zkpoly_field_desc *desc,
                             zkpoly_error *error) {
  if (desc->degree > ZKPOLY_MAX_DEGREE) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "degree is %" PRIu64 ", but the limit is %d", desc->degree, ZKPOLY_MAX_DEGREE);
  }
  f->degree = desc->degree ? (unsigned)desc->degree : 1;
  bool has_polynomial = desc->polynomial.data || desc->polynomial.bytes;
  bool has_table = desc->table.data || desc->table.bytes;
  if (has_polynomial && has_table) return FAIL(error, ZKPOLY_BAD_OPTION, "polynomial and table are both set; give one");
  if (has_table) {
    TRY(use_table(f, desc->table, error));
  } else {
    TRY(has_polynomial ? use_polynomial(f, desc->polynomial, error) : use_builtin_polynomial(f, builtin, error));
  }

  f->frobenius[0] = basis_element(0);
  for (unsigned i = 1; i < f->degree; i++) {
    extended x = basis_element(i);
    f->frobenius[i] = raise(f, &x, &f->modulus, f->bits);
  }
  if (is_a_field(f)) return ZKPOLY_OK;
  if (has_table)
    return FAIL(error, ZKPOLY_BAD_FIELD, "table of degree %u has zero divisors, so it is no field's", f->degree);
  return FAIL(error, ZKPOLY_BAD_FIELD, "polynomial of degree %u is reducible modulo p, so it defines no field",
              f->degree);
}
