// Primes below 2^31, in 32-bit lanes. R is 2^32, and a loose value is below 2 p.
#define LANES (SIMD_BYTES / 4)
#define RADIX_BITS 32
#define DOT_PARTS (SIMD_BYTES == 64 ? 4 : 2)
#define GROUP_STAGES (SIMD_BYTES == 64 ? 3 : 2)
#define SWEEP_STAGES GROUP_STAGES
#define ROUND_STAGES GROUP_STAGES
#define CIRCLE 1
#define PRODUCT_PICOSECONDS 1500

typedef uint32_t lane;
typedef halves vector;

typedef struct modulus {
  vector p, inverse; // 1 / p mod R
  vector radix, radix_squared;
  vector unit_quotient; // floor(R / p)
  bool small;           // 3 p < R, so one subtraction does not make every word loose
} modulus;

// Shoup's form: a plain value, and floor(value R / p).
typedef struct twiddle {
  vector value, quotient;
} twiddle;

// A twiddle in registers.
typedef struct multiplier {
  vector value;
  words even_quotient, odd_quotient;
} multiplier;

// For even and odd lanes: the total mod 2^64, and the total of the high halves of what was added.
typedef struct sum {
  words wrapped[2], high[2];
} sum;

INLINE vector spread(const element *x) { return all_halves((lane)x->limb[0]); }
INLINE vector spread_lane(const vector *x, size_t index) { return all_halves(((const lane *)x)[index]); }
INLINE unsigned zero_lanes(vector x) { return zero_halves(x); }

static void prepare_modulus(modulus *m, const field *f) {
  uint64_t p = f->modulus.limb[0], radix = f->radix.limb[0];
  *m = (modulus){.p = all_halves((lane)p),
                 .inverse = all_halves((lane)-f->negated_inverse),
                 .radix = all_halves((lane)radix),
                 .radix_squared = all_halves((lane)(radix * radix % p)),
                 .unit_quotient = all_halves((lane)(UINT32_MAX / p)),
                 .small = 3 * p <= UINT32_MAX};
}

INLINE vector high_product(vector a, words even, words odd) {
  return high_halves(multiply_low_halves((words)a, even), multiply_low_halves(odd_halves((words)a), odd));
}

INLINE vector reduce(const modulus *m, vector x) { return minimum(x, x - m->p); }

// Makes any bit pattern loose.
INLINE vector admit(const modulus *m, vector x) {
  if (!m->small) return reduce(m, x);
  return x - high_product(x, (words)m->unit_quotient, (words)m->unit_quotient) * m->p;
}

INLINE vector add(const modulus *m, vector a, vector b) { return reduce(m, a + b); }
INLINE vector subtract(const modulus *m, vector a, vector b) { return minimum(a - b, a - b + m->p); }

// The multiple of p that has the same low half as x.
INLINE words matching_multiple(const modulus *m, words x) {
  return multiply_low_halves(multiply_low_halves(x, (words)m->inverse), (words)m->p);
}

// `a` may be any bit pattern.
INLINE vector multiply(const modulus *m, vector a, vector b) {
  words even = multiply_low_halves((words)a, (words)b);
  words odd = multiply_low_halves(odd_halves((words)a), odd_halves((words)b));
  vector x = high_halves(even - matching_multiple(m, even), odd - matching_multiple(m, odd));
  return minimum(x, x + m->p);
}

// Of up to four products of reduced values.
INLINE vector sum_of_products(const modulus *m, const vector *a, const vector *b, unsigned count) {
  words even = {0}, odd = {0};
  EACH (i) even += multiply_low_halves((words)a[i], (words)b[i]);
  EACH (i) odd += multiply_low_halves(odd_halves((words)a[i]), odd_halves((words)b[i]));
  vector multiple = high_halves(matching_multiple(m, even), matching_multiple(m, odd));
  return subtract(m, count > 2 ? reduce(m, high_halves(even, odd)) : high_halves(even, odd), multiple);
}

// For w R mod p = x, w R = quotient p + x.
INLINE twiddle make_twiddle(const modulus *m, vector x) {
  vector quotient = -(x * m->inverse);
  return (twiddle){high_product(quotient, (words)m->p, (words)m->p) + minimum(x, all_halves(1)), quotient};
}

INLINE multiplier whole_multiplier(const twiddle *w) {
  return (multiplier){w->value, (words)w->quotient, odd_halves((words)w->quotient)};
}

INLINE multiplier lane_multiplier(const twiddle *w, size_t index) {
  words quotient = (words)spread_lane(&w->quotient, index);
  return (multiplier){spread_lane(&w->value, index), quotient, quotient};
}

// x may be any bit pattern.
INLINE vector scale_loosely(const modulus *m, vector x, const multiplier *w) {
  return x * w->value - high_product(x, w->even_quotient, w->odd_quotient) * m->p;
}

INLINE void butterfly(const modulus *m, vector *x, vector *y, const multiplier *w, unsigned count) {
  words even[GROUP], odd[GROUP];
  vector product[GROUP], less[GROUP];
  EACH (i) odd[i] = odd_halves((words)y[i]);
  EACH (i) even[i] = multiply_low_halves((words)y[i], w[i].even_quotient);
  EACH (i) odd[i] = multiply_low_halves(odd[i], w[i].odd_quotient);
  EACH (i) product[i] = y[i] * w[i].value;
  EACH (i) less[i] = high_halves(even[i], odd[i]);
  EACH (i) less[i] *= m->p;
  EACH (i) x[i] = reduce(m, x[i]);
  EACH (i) product[i] -= less[i];
  EACH (i) less[i] = product[i] - m->p;
  EACH (i) y[i] = x[i] + m->p;
  EACH (i) product[i] = minimum(product[i], less[i]);
  EACH (i) x[i] += product[i];
  EACH (i) y[i] -= product[i];
}

// Gives x + y and (x - y) w.
INLINE void backward_butterfly(const modulus *m, vector *x, vector *y, const multiplier *w, unsigned count) {
  vector difference[GROUP];
  EACH (i) x[i] = reduce(m, x[i]);
  EACH (i) y[i] = reduce(m, y[i]);
  EACH (i) difference[i] = x[i] + m->p - y[i];
  EACH (i) x[i] += y[i];
  EACH (i) y[i] = scale_loosely(m, difference[i], &w[i]);
}

// Two products fit a word. A `uniform` b is the same in every lane.
INLINE void accumulate(const modulus *m, sum *total, const vector *a, const vector *b, bool uniform) {
  (void)m;
  UNROLLED for (unsigned odd = 0; odd < 2; odd++) {
    words both = {0};
    UNROLLED for (unsigned i = 0; i < 2; i++) {
      both += odd ? multiply_low_halves(odd_halves((words)a[i]), uniform ? (words)b[i] : odd_halves((words)b[i]))
                  : multiply_low_halves((words)a[i], (words)b[i]);
    }
    total->wrapped[odd] += both;
    total->high[odd] += both >> 32;
  }
}

INLINE vector finish_sum(const modulus *m, const sum *total) {
  words upper[2];
  UNROLLED for (unsigned odd = 0; odd < 2; odd++) {
    upper[odd] = total->high[odd] + ((total->wrapped[odd] - (total->high[odd] << 32)) >> 32);
  }
  vector low = multiply(m, high_halves(total->wrapped[0] << 32, total->wrapped[1] << 32), all_halves(1));
  vector middle = multiply(m, high_halves(total->wrapped[0], total->wrapped[1]), m->radix);
  return add(m, add(m, low, middle), multiply(m, high_halves(upper[0], upper[1]), m->radix_squared));
}
