// p = h^2 - h + 1 for h = 2^32, in 64-bit lanes. R is h^2, and a loose value is any word.
// Modulo p, h^2 = h - 1 and h^3 = -1; so 1 / h = -(h - 1) and 1 / h^2 = -h.
#define LANES (SIMD_BYTES / 8)
#define RADIX_BITS 64
#define DOT_PARTS (SIMD_BYTES == 64 ? 2 : 1)
#define GROUP_STAGES 3
#define SWEEP_STAGES 2
#define ROUND_STAGES 1
#define PRODUCT_PICOSECONDS 2200

typedef uint64_t lane;
typedef words vector;

typedef struct modulus {
  vector p, half, wrap; // h and h - 1
} modulus;

// w h and -w h^2. With one for each half of the other operand, a product has 96 bits and needs half a reduction.
typedef struct twiddle {
  vector for_low, for_high;
} twiddle;

// A twiddle in registers, by halves.
typedef struct multiplier {
  vector for_low[2], for_high[2];
} multiplier;

INLINE vector spread(const element *x) { return all_words(x->limb[0]); }
INLINE vector spread_lane(const vector *x, size_t index) { return all_words(((const lane *)x)[index]); }
INLINE unsigned zero_lanes(vector x) { return zero_words(x); }

static void prepare_modulus(modulus *m, const field *f) {
  *m = (modulus){spread(&f->modulus), all_words(1ULL << 32), spread(&f->radix)};
}

INLINE vector admit(const modulus *m, vector x) { return (void)m, x; }

// For b up to p. The result is reduced if `a` is.
INLINE vector subtract(const modulus *m, vector a, vector b) { return add_where(below(a, b), a - b, m->p); }
INLINE vector add(const modulus *m, vector a, vector b) { return subtract(m, a, m->p - b); }
INLINE vector reduce(const modulus *m, vector x) { return subtract(m, x, m->p); }

// high + (the low half of `low`) / h.
INLINE vector add_fraction(const modulus *m, vector high, vector low) {
  return subtract(m, high, multiply_low_halves(low, m->wrap));
}

INLINE vector multiply(const modulus *m, vector a, vector b) {
  vector a_high = odd_halves(a), b_high = odd_halves(b);
  vector low = multiply_low_halves(a, b);
  vector cross = multiply_low_halves(a_high, b) + (low >> 32);
  vector middle = multiply_low_halves(a, b_high) + (cross & m->wrap);
  vector high = multiply_low_halves(a_high, b_high) + (cross >> 32) + (middle >> 32);
  return subtract(m, add_fraction(m, high, middle), low << 32);
}

INLINE vector sum_of_products(const modulus *m, const vector *a, const vector *b, unsigned count) {
  vector total = multiply(m, a[0], b[0]);
  UNROLLED for (unsigned i = 1; i < count; i++) total = add(m, total, multiply(m, a[i], b[i]));
  return total;
}

INLINE twiddle make_twiddle(const modulus *m, vector x) { return (twiddle){add_fraction(m, x >> 32, x), m->p - x}; }

INLINE multiplier whole_multiplier(const twiddle *w) {
  return (multiplier){{w->for_low, odd_halves(w->for_low)}, {w->for_high, odd_halves(w->for_high)}};
}

INLINE vector spread_half(const vector *x, size_t index) { return (vector)all_halves((*(const halves *)x)[index]); }

INLINE multiplier lane_multiplier(const twiddle *w, size_t index) {
  return (multiplier){{spread_half(&w->for_low, 2 * index), spread_half(&w->for_low, 2 * index + 1)},
                      {spread_half(&w->for_high, 2 * index), spread_half(&w->for_high, 2 * index + 1)}};
}

// `out` may be a or b.
INLINE void subtract_each(const modulus *m, vector *out, const vector *a, const vector *b, unsigned count) {
  word_mask borrow[GROUP];
  EACH (i) borrow[i] = below(a[i], b[i]);
  EACH (i) out[i] = a[i] - b[i];
  EACH (i) out[i] = add_where(borrow[i], out[i], m->p);
}

INLINE void butterfly(const modulus *m, vector *x, vector *y, const multiplier *w, unsigned count) {
  vector y_high[GROUP], low[GROUP], plus[GROUP], minus[GROUP];
  word_mask wrapped[GROUP];
  EACH (i) y_high[i] = odd_halves(y[i]);
  EACH (i) plus[i] = multiply_low_halves(y[i], w[i].for_low[0]);
  EACH (i) minus[i] = multiply_low_halves(y_high[i], w[i].for_high[0]);
  EACH (i) wrapped[i] = below(plus[i], minus[i]);
  EACH (i) low[i] = plus[i] - minus[i];
  EACH (i) minus[i] = multiply_low_halves(y_high[i], w[i].for_high[1]);
  EACH (i) plus[i] = multiply_low_halves(y[i], w[i].for_low[1]);
  EACH (i) minus[i] = add_where(wrapped[i], minus[i], m->half);
  EACH (i) plus[i] += low[i] >> 32;
  EACH (i) low[i] = multiply_low_halves(low[i], m->wrap);
  subtract_each(m, plus, plus, minus, count);
  subtract_each(m, plus, plus, low, count);
  subtract_each(m, y, x, plus, count);
  EACH (i) x[i] += plus[i];
  EACH (i) wrapped[i] = below(x[i], plus[i]);
  EACH (i) x[i] = add_where(wrapped[i], x[i], m->wrap);
}

INLINE vector scale_loosely(const modulus *m, vector x, const multiplier *w) {
  vector product = {0};
  butterfly(m, &product, &x, w, 1);
  return product;
}

#ifdef LEVEL_IFMA
// For each half of b: the totals of a's low 52 bits times it, low and high, and of a's other bits times it.
typedef struct sum {
  words low[2], high[2], top[2];
} sum;

INLINE void accumulate(const modulus *m, sum *total, const vector *a, const vector *b, bool uniform) {
  (void)uniform;
  UNROLLED for (unsigned i = 0; i < 4; i++) {
    words x = a[i / 2], half = b[i / 2] & m->wrap;
    if (i % 2) half = b[i / 2] >> 32;
    total->low[i % 2] = add_low_product(total->low[i % 2], x, half);
    total->high[i % 2] = add_high_product(total->high[i % 2], x, half);
    total->top[i % 2] = add_low_product(total->top[i % 2], x >> 52, half);
  }
}

INLINE vector finish_sum(const modulus *m, const sum *total) {
  const vector digits[] = {total->low[0], total->low[1], total->high[0] + total->top[0],
                           total->high[1] + total->top[1]};
  const vector places[] = {all_words(1), m->half, all_words(1ULL << 52), m->wrap << 20};
  return sum_of_products(m, digits, places, 4);
}
#else
// For each power of h: the total mod 2^64, and the total of the high halves of what was added.
typedef struct sum {
  words wrapped[3], high[3];
} sum;

INLINE void accumulate(const modulus *m, sum *total, const vector *a, const vector *b, bool uniform) {
  (void)m, (void)uniform;
  UNROLLED for (unsigned i = 0; i < 2; i++) {
    UNROLLED for (unsigned j = 0; j < 4; j++) {
      words product = multiply_low_halves(j / 2 ? odd_halves(a[i]) : a[i], j % 2 ? odd_halves(b[i]) : b[i]);
      total->wrapped[j / 2 + j % 2] += product;
      total->high[j / 2 + j % 2] += product >> 32;
    }
  }
}

INLINE vector finish_sum(const modulus *m, const sum *total) {
  vector digit[4] = {{0}};
  UNROLLED for (unsigned k = 0; k < 3; k++) {
    digit[k] += total->wrapped[k] - (total->high[k] << 32);
    digit[k + 1] += total->high[k];
  }
  vector low = add(m, multiply(m, digit[0], all_words(1)), multiply(m, digit[1], m->half));
  return add(m, add(m, low, digit[2]), multiply(m, digit[3], m->p - 1));
}
#endif
