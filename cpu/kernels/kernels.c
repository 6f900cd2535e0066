// The build defines one LEVEL_, the ARITHMETIC header with its WORDS, and KERNELS, the name of the table.
#include "cpu/kernels/kernels.h"

#include "cpu/kernels/simd.h"
#include "support/bits.h"

#include ARITHMETIC

#ifdef WORDS
#include "cpu/kernels/tiles_wide.h"
#else
#include "cpu/kernels/tiles_narrow.h"
#endif

#include "cpu/kernels/butterflies.h"

static void prepare(void *m, const field *f) { prepare_modulus(m, f); }
static void spread_element(void *out, const element *x) { *(vector *)out = spread(x); }
static unsigned find_zero_lanes(const void *reduced) { return zero_lanes(*(const vector *)reduced); }

static void reduce_all(const void *m, void *vectors, size_t count) {
  for (vector *x = vectors; count--; x++) *x = reduce(m, *x);
}

static void add_all(const void *m, void *out, const void *a, const void *b, size_t count) {
  for (size_t i = 0; i < count; i++) ((vector *)out)[i] = add(m, ((const vector *)a)[i], ((const vector *)b)[i]);
}

static void subtract_all(const void *m, void *out, const void *a, const void *b, size_t count) {
  for (size_t i = 0; i < count; i++) ((vector *)out)[i] = subtract(m, ((const vector *)a)[i], ((const vector *)b)[i]);
}

static void multiply_all(const void *m, void *out, const void *a, const void *b, size_t count, bool repeat) {
  const vector *right = b;
  for (size_t i = 0; i < count; i++, right += !repeat) ((vector *)out)[i] = multiply(m, ((const vector *)a)[i], *right);
}

INLINE vector *part_of(const strip *x, unsigned part, size_t index) {
  return (vector *)(x->data + part * x->pitch) + index;
}

static void multiply_extended(const void *m, const product_rule *rule, const strip *out, const strip *a, const strip *b,
                              size_t count, bool repeat) {
  for (size_t i = 0; i < count; i++) {
    vector result[ZKPOLY_MAX_DEGREE];
    const vector *scale = rule->scales;
    unsigned written = 0;
    for (unsigned group = 0, pair = 0, share = 0; group < rule->groups; group++) {
      vector total = {0};
      for (unsigned first = pair; pair < rule->group[group].pairs_end; pair++) {
        vector product =
            multiply(m, *part_of(a, rule->pair[pair].left, i), *part_of(b, rule->pair[pair].right, repeat ? 0 : i));
        total = pair == first ? product : add(m, total, product);
      }
      for (; share < rule->group[group].shares_end; share++) {
        unsigned part = rule->share[share].part;
        vector term = rule->share[share].scaled ? multiply(m, total, *scale++) : total;
        result[part] = written >> part & 1 ? add(m, result[part], term) : term;
        written |= 1U << part;
      }
    }
    for (unsigned part = 0; written >> part & 1; part++) *part_of(out, part, i) = result[part];
  }
}

INLINE vector weight(const vector *b, size_t index, bool by_lane) {
  return by_lane ? spread_lane(b + index / LANES, index % LANES) : b[index];
}

INLINE void add_terms(const modulus *m, sum *total, const vector *a, const vector *b, size_t count, bool by_lane) {
  for (size_t i = 0; i + 1 < count; i += 2) {
    accumulate(m, total, a + i, (vector[]){weight(b, i, by_lane), weight(b, i + 1, by_lane)});
  }
}

static void dot(const void *m, void *out, const void *a, const void *b, size_t count, bool by_lane) {
  sum total = {0};
  if (by_lane) {
    add_terms(m, &total, a, b, count, true);
  } else {
    add_terms(m, &total, a, b, count, false);
  }
  vector result = finish_sum(m, &total);
  if (count % 2) result = add(m, result, multiply(m, ((const vector *)a)[count - 1], weight(b, count - 1, by_lane)));
  *(vector *)out = result;
}

const kernels KERNELS = {
    .lanes = LANES,
    .radix_bits = RADIX_BITS,
    .product_picoseconds = PRODUCT_PICOSECONDS,
    .vector_bytes = sizeof(vector),
    .twiddle_bytes = sizeof(twiddle),
    .modulus_bytes = sizeof(modulus),
    .prepare = prepare,
    .spread = spread_element,
    .load = load_tile,
    .store = store_tile,
    .reduce = reduce_all,
    .add = add_all,
    .subtract = subtract_all,
    .multiply = multiply_all,
    .multiply_extended = multiply_extended,
    .copy_lanes = copy_lanes,
    .zero_lanes = find_zero_lanes,
    .make_twiddles = make_twiddles,
    .butterflies = butterflies,
    .dot = dot,
};
