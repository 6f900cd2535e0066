#include "cpu/algebra.h"

#include <stdlib.h>
#include <string.h>

static const element zero = {{0}}, unit = {{1}};

static const extended *basis_product(const field *f, unsigned pair) {
  return &f->product[pair / f->degree][pair % f->degree];
}

static bool same_product(const field *f, unsigned left, unsigned right) {
  return !memcmp(basis_product(f, left), basis_product(f, right), sizeof(extended));
}

static bool is_binomial(const field *f) {
  element constant = f->product[1][f->degree - 1].part[0];
  for (unsigned pair = 0; pair < f->degree * f->degree; pair++) {
    unsigned power = pair / f->degree + pair % f->degree;
    extended expected = {0};
    expected.part[power % f->degree] = power < f->degree ? unit : constant;
    if (memcmp(&expected, basis_product(f, pair), sizeof expected) != 0) return false;
  }
  return true;
}

// Pairs of basis elements that have the same product form a group, so that they are scaled together.
static void write_rule(const algebra *a, product_rule *rule, strip scales) {
  const field *f = a->field;
  *rule = (product_rule){.scales = scales.data, .binomial = is_binomial(f)};
  uint64_t grouped = 0;
  uint16_t pairs = 0, shares = 0;
  for (unsigned first = 0; first < f->degree * f->degree; first++) {
    if (grouped >> first & 1) continue;
    for (unsigned pair = first; pair < f->degree * f->degree; pair++) {
      if (!same_product(f, first, pair)) continue;
      grouped |= 1ULL << pair;
      rule->pair[pairs].left = (uint8_t)(pair / f->degree);
      rule->pair[pairs++].right = (uint8_t)(pair % f->degree);
    }
    for (unsigned part = 0; part < f->degree; part++) {
      const element *scale = &basis_product(f, first)->part[part];
      if (element_equal(*scale, zero)) continue;
      rule->share[shares].part = (uint8_t)part;
      rule->share[shares].scaled = !element_equal(*scale, unit);
      if (rule->share[shares++].scaled) scales = strip_at(a, strip_spread_base(a, scales, scale), 1);
    }
    rule->group[rule->groups].pairs_end = pairs;
    rule->group[rule->groups++].shares_end = shares;
  }
}

static strip take_constant(const algebra *a, arena *from, element x) {
  strip constant = strip_take(a, from, 1, 1);
  a->kernels->spread(constant.data, &x);
  return constant;
}

bool algebra_bind(algebra *a, const field *f, const kernels *k, bool extension) {
  *a = (algebra){.field = f,
                 .kernels = k,
                 .lanes = k->lanes,
                 .lane_bits = floor_log2(k->lanes),
                 .vector_bytes = k->vector_bytes,
                 .element_bytes = f->element_bytes,
                 .cramped = k->roomy_bits && f->bits > k->roomy_bits};
  size_t scales = extension ? f->degree * f->degree * f->degree : 0;
  size_t bytes = k->modulus_bytes + (4 + scales) * k->vector_bytes + sizeof(product_rule) + 7 * CACHE_LINE;
  arena memory = {(uintptr_t)aligned_alloc(CACHE_LINE, round_up(bytes, CACHE_LINE))};
  a->modulus = arena_take(&memory, k->modulus_bytes);
  if (!a->modulus) return false;
  k->prepare(a->modulus, f);

  element radix = element_shift(f, f->radix, k->radix_bits - 8 * f->element_bytes);
  element squared = element_multiply(f, radix, radix);
  a->one = take_constant(a, &memory, radix);
  a->data_one = take_constant(a, &memory, f->montgomery ? f->radix : unit);
  a->from_plain = take_constant(a, &memory, squared);
  a->from_data = take_constant(a, &memory, f->montgomery ? element_multiply(f, squared, f->radix_inverse) : squared);
  a->data_is_multiplier = f->montgomery && element_equal(radix, f->radix);
  if (extension) {
    product_rule *rule = arena_take(&memory, sizeof *rule);
    write_rule(a, rule, strip_take(a, &memory, scales, 1));
    a->rule = rule;
  }
  return true;
}

void algebra_unbind(algebra *a) { free(a->modulus); }

strip strip_spread_base(const algebra *a, strip out, const element *x) {
  a->kernels->spread(out.data, x);
  return strip_multiply(a, out, strip_part(out, 0), a->from_plain, 1);
}

strip strip_spread(const algebra *a, strip out, const extended *x) {
  out.degree = extended_is_base(x) ? 1 : a->field->degree;
  for (unsigned k = 0; k < out.degree; k++) strip_spread_base(a, strip_part(out, k), &x->part[k]);
  return out;
}

strip strip_copy(const algebra *a, strip out, strip x, size_t count) {
  out.degree = x.degree;
  for (unsigned k = 0; k < x.degree; k++) {
    memcpy(strip_part(out, k).data, strip_part(x, k).data, count * a->vector_bytes);
  }
  return out;
}

strip strip_widen(const algebra *a, strip x, unsigned degree, size_t count) {
  for (; x.degree < degree; x.degree++) memset(strip_part(x, x.degree).data, 0, count * a->vector_bytes);
  return x;
}

strip strip_reduce(const algebra *a, strip x, size_t count) {
  for (unsigned k = 0; k < x.degree; k++) a->kernels->reduce(a->modulus, strip_part(x, k).data, count);
  return x;
}

strip strip_to_multipliers(const algebra *a, strip x, size_t count) {
  return a->data_is_multiplier ? strip_reduce(a, x, count) : strip_scale(a, x, x, a->from_data, count);
}

static strip combine(const algebra *a, strip x, strip y, size_t count, bool subtract) {
  x = strip_widen(a, x, y.degree, count);
  for (unsigned k = 0; k < y.degree; k++) {
    char *own = strip_part(x, k).data;
    (subtract ? a->kernels->subtract : a->kernels->add)(a->modulus, own, own, strip_part(y, k).data, count);
  }
  return x;
}

strip strip_add(const algebra *a, strip x, strip y, size_t count) { return combine(a, x, y, count, false); }
strip strip_subtract(const algebra *a, strip x, strip y, size_t count) { return combine(a, x, y, count, true); }

void strip_split(const algebra *a, strip x, strip difference, strip y, size_t count) {
  for (unsigned k = 0; k < x.degree; k++) {
    char *own = strip_part(x, k).data, *other = strip_part(y, k).data;
    a->kernels->subtract(a->modulus, strip_part(difference, k).data, own, other, count);
    a->kernels->add(a->modulus, own, own, other, count);
  }
}

static strip product(const algebra *a, strip out, strip x, strip y, size_t count, bool repeat) {
  out.degree = (unsigned)larger(x.degree, y.degree);
  if (x.degree > 1 && y.degree > 1) {
    a->kernels->multiply_extended(a->modulus, a->rule, &out, &x, &y, count, repeat);
    return out;
  }
  // Part 0 goes last, since a base operand may be there.
  for (unsigned k = out.degree; k-- > 0;) {
    a->kernels->multiply(a->modulus, strip_part(out, k).data, strip_part(x, x.degree > 1 ? k : 0).data,
                         strip_part(y, y.degree > 1 ? k : 0).data, count, repeat);
  }
  return out;
}

strip strip_multiply(const algebra *a, strip out, strip x, strip y, size_t count) {
  return product(a, out, x, y, count, false);
}

strip strip_scale(const algebra *a, strip out, strip x, strip y, size_t count) {
  return product(a, out, x, y, count, true);
}
