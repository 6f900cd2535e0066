// Any prime of up to WORDS words, one element at a time. R is 2^(64 WORDS), and loose values are reduced too.
#define LANES 1
#define RADIX_BITS (64 * WORDS)
#define DOT_PARTS 1
#define GROUP_STAGES 1
#define ROUND_STAGES 1
#define PRODUCT_PICOSECONDS (1500 * WORDS * WORDS)

__extension__ typedef unsigned __int128 double_word;

typedef struct vector {
  uint64_t word[WORDS];
} vector;

typedef struct modulus {
  vector p, radix, radix_squared;
  uint64_t negated_inverse;
  unsigned element_bytes, top_word;
} modulus;

typedef vector twiddle;
typedef vector multiplier;

// What each row of a product carries out is added up apart, and has R times the weight.
typedef struct sum {
  uint64_t rows[2 * WORDS];
  double_word carries[WORDS];
} sum;

INLINE vector spread(const element *x) {
  vector same;
  memcpy(&same, x, sizeof same);
  return same;
}

INLINE vector spread_lane(const vector *x, size_t index) { return x[index]; }
INLINE unsigned zero_lanes(vector x) { return !memcmp(&x, &(vector){{0}}, sizeof x); }

static void prepare_modulus(modulus *m, const field *f) {
  element radix = element_shift(f, f->radix, RADIX_BITS - 8 * f->element_bytes);
  element squared = element_multiply(f, radix, radix);
  *m = (modulus){spread(&f->modulus), spread(&radix),   spread(&squared),
                 f->negated_inverse,  f->element_bytes, f->limbs - 1};
}

// Adds the bits of b that are in `filter`, and returns the carry.
INLINE uint64_t add_words(vector *a, const vector *b, uint64_t filter) {
  uint64_t carry = 0;
  UNROLLED for (unsigned i = 0; i < WORDS; i++) {
    uint64_t first = __builtin_add_overflow(a->word[i], b->word[i] & filter, &a->word[i]);
    carry = first + __builtin_add_overflow(a->word[i], carry, &a->word[i]);
  }
  return carry;
}

INLINE uint64_t subtract_words(vector *a, const vector *b) {
  uint64_t borrow = 0;
  UNROLLED for (unsigned i = 0; i < WORDS; i++) {
    uint64_t first = __builtin_sub_overflow(a->word[i], b->word[i], &a->word[i]);
    borrow = first + __builtin_sub_overflow(a->word[i], borrow, &a->word[i]);
  }
  return borrow;
}

// For b up to p.
INLINE vector subtract(const modulus *m, vector a, vector b) {
  uint64_t borrow = subtract_words(&a, &b);
  add_words(&a, &m->p, -borrow);
  return a;
}

INLINE vector add(const modulus *m, vector a, vector b) {
  vector negated = m->p;
  subtract_words(&negated, &b);
  return subtract(m, a, negated);
}

// `a` may be any bit pattern.
INLINE vector multiply(const modulus *m, vector a, vector b) {
  if (WORDS == 1) {
    double_word product = (double_word)a.word[0] * b.word[0];
    double_word multiple = (double_word)((uint64_t)product * -m->negated_inverse) * m->p.word[0];
    return subtract(m, (vector){{(uint64_t)(product >> 64)}}, (vector){{(uint64_t)(multiple >> 64)}});
  }
  vector total = {{0}};
  uint64_t overflow = 0;
  ROW_LOOP for (unsigned i = 0; i < WORDS; i++) {
    double_word product = (double_word)a.word[i] * b.word[0] + total.word[0];
    uint64_t quotient = (uint64_t)product * m->negated_inverse;
    double_word multiple = (double_word)quotient * m->p.word[0] + (uint64_t)product;
    UNROLLED for (unsigned j = 1; j < WORDS; j++) {
      product = (double_word)a.word[i] * b.word[j] + total.word[j] + (uint64_t)(product >> 64);
      multiple = (double_word)quotient * m->p.word[j] + (uint64_t)product + (uint64_t)(multiple >> 64);
      total.word[j - 1] = (uint64_t)multiple;
    }
    double_word top = (product >> 64) + (multiple >> 64) + overflow;
    total.word[WORDS - 1] = (uint64_t)top;
    overflow = (uint64_t)(top >> 64);
  }
  uint64_t borrow = subtract_words(&total, &m->p);
  add_words(&total, &m->p, overflow - borrow);
  return total;
}

INLINE vector reduce(const modulus *m, vector x) { return (void)m, x; }

// Copies of a constant size stay inline.
INLINE void copy_element(const modulus *m, void *to, const void *from) {
  if (m->element_bytes == sizeof(vector)) {
    memcpy(to, from, sizeof(vector));
  } else {
    memcpy(to, from, WORDS == 1 ? 4 : m->element_bytes);
  }
}

INLINE vector read_lanes(const modulus *m, const char *const *at) {
  vector x = {{0}};
  copy_element(m, &x, at[0]);
  return x.word[m->top_word] < m->p.word[m->top_word] ? x : multiply(m, x, m->radix);
}

INLINE void write_lanes(const modulus *m, char *const *at, const vector *x) { copy_element(m, at[0], x); }

INLINE twiddle make_twiddle(const modulus *m, vector x) { return (void)m, x; }
INLINE multiplier whole_multiplier(const twiddle *w) { return *w; }
INLINE multiplier lane_multiplier(const twiddle *w, size_t index) { return w[index]; }

INLINE void unit_butterfly(const modulus *m, vector *x, vector *y) {
  vector total = add(m, *x, *y);
  *y = subtract(m, *x, *y);
  *x = total;
}

INLINE void butterfly(const modulus *m, vector *x, vector *y, const multiplier *w, unsigned count) {
  EACH (i) {
    y[i] = multiply(m, y[i], w[i]);
    unit_butterfly(m, &x[i], &y[i]);
  }
}

INLINE void accumulate(const modulus *m, sum *total, const vector *a, const vector *b, bool uniform) {
  (void)m, (void)uniform;
  UNROLLED for (unsigned k = 0; k < 2; k++) {
    ROW_LOOP for (unsigned i = 0; i < WORDS; i++) {
      double_word product = 0;
      UNROLLED for (unsigned j = 0; j < WORDS; j++) {
        product = (double_word)a[k].word[i] * b[k].word[j] + total->rows[i + j] + (uint64_t)(product >> 64);
        total->rows[i + j] = (uint64_t)product;
      }
      total->carries[i] += product >> 64;
    }
  }
}

INLINE vector finish_sum(const modulus *m, const sum *total) {
  vector low, high;
  double_word carry = 0;
  for (unsigned i = 0; i < WORDS; i++, carry >>= 64) {
    low.word[i] = total->rows[i];
    carry += total->carries[i] + total->rows[WORDS + i];
    high.word[i] = (uint64_t)carry;
  }
  vector top = multiply(m, (vector){{(uint64_t)carry}}, m->radix_squared);
  return add(m, add(m, multiply(m, low, (vector){{1}}), multiply(m, high, m->radix)), top);
}
