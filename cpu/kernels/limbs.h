// Primes of 2 to WORDS words, cut into limbs that leave room for carries in 64-bit lanes.
// A reduced value has carried limbs. A loose one has not, its top limb may have wrapped below zero, and it is below
// 2^LOOSE_BITS: it starts below 2^(64 WORDS), and each of at most MAX_STAGES butterflies adds less than 2 p.
#ifdef LEVEL_IFMA
#define LIMB_BITS 52
#define BORROW_BITS 58 // a product's limbs are below 2^BORROW_BITS
#define PRODUCT_PICOSECONDS (1200 * WORDS * WORDS)
#else
#define LIMB_BITS 29
#define BORROW_BITS 36
#define PRODUCT_PICOSECONDS (2500 * WORDS * WORDS)
#endif

#define LANES (SIMD_BYTES / 8)
#define DOT_PARTS 1
#define GROUP_STAGES 1
#define ROUND_STAGES 1
#define LIMBS ((64 * WORDS + 4 + LIMB_BITS - 1) / LIMB_BITS)
#define RADIX_BITS (LIMBS * LIMB_BITS)
#define CRAMPED (RADIX_BITS == 64 * WORDS + 4)
#define LOOSE_BITS (64 * WORDS + 5 - CRAMPED)
#define LIMB_MASK ((UINT64_C(1) << LIMB_BITS) - 1)
#define ESTIMATE_SHIFT (LOOSE_BITS - 29)

typedef struct vector {
  words limb[LIMBS];
} vector;

typedef struct modulus {
  vector p, complement;                      // R - p
  vector bias[2];                            // p and 2 p, where each limb has borrowed 2^BORROW_BITS from the next
  vector radix, shifted_radix, limb_inverse; // R, R 2^LIMB_BITS and 1 / 2^LIMB_BITS
  words negated_inverse;
  words top_of_p;   // from ESTIMATE_SHIFT up
  words reciprocal; // just under 2^(ESTIMATE_SHIFT + reciprocal_shift) / p, of about 30 bits
  unsigned reciprocal_shift, element_words;
  bool small; // p is too small for those
} modulus;

typedef vector twiddle;

// A twiddle w that serves every lane is followed by more, to make the table of w 2^((i + 2) LIMB_BITS) for each limb i.
// A product then has one row of LIMBS limbs, and needs two steps of reduction rather than LIMBS.
#define UNIFORM_SPAN LIMBS

typedef struct multiplier {
  const twiddle *entry;
  size_t lane;
  bool uniform;
} multiplier;

typedef struct sum {
  words limb[2 * LIMBS];
} sum;

// The bits from `position` up of `count` digits of `digit_bits` each. At least `wanted` of them are right.
INLINE words bits_at(const words *digits, unsigned count, unsigned digit_bits, unsigned position, unsigned wanted) {
  unsigned first = position / digit_bits;
  words bits = first < count ? digits[first] >> position % digit_bits : (words){0};
  UNROLLED for (unsigned i = 1; i < 4; i++) {
    unsigned shift = (first + i) * digit_bits - position;
    if (first + i < count && shift < wanted) bits |= digits[first + i] << shift;
  }
  return bits;
}

INLINE vector from_words(const words *word) {
  vector x;
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) x.limb[i] =
      bits_at(word, WORDS, 64, i * LIMB_BITS, LIMB_BITS) & LIMB_MASK;
  return x;
}

// Words move in pairs. A last word that is alone takes the one before it along.
INLINE vector read_lanes(const modulus *m, const char *const *at) {
  words word[WORDS] = {{0}};
  UNROLLED for (unsigned i = 0; i < WORDS; i += 2) {
    if (i && i >= m->element_words) continue;
    bool alone = i && i + 1 == m->element_words;
    words even = gather_blocks(at, 8 * (i - alone)), odd = gather_blocks(at + 1, 8 * (i - alone));
    word[i] = alone ? pair_high_words(even, odd) : pair_low_words(even, odd);
    if (!alone) word[i + 1] = pair_high_words(even, odd);
  }
  return from_words(word);
}

INLINE void write_lanes(const modulus *m, char *const *at, const vector *x) {
  words word[WORDS];
  UNROLLED for (unsigned i = 0; i < WORDS; i++) word[i] = bits_at(x->limb, LIMBS, LIMB_BITS, 64 * i, 64);
  UNROLLED for (unsigned i = 0; i < WORDS; i += 2) {
    if (i && i >= m->element_words) continue;
    bool alone = i && i + 1 == m->element_words;
    words low = alone ? word[i - 1] : word[i], high = alone ? word[i] : word[i + 1];
    scatter_blocks(at, 8 * (i - alone), pair_low_words(low, high));
    scatter_blocks(at + 1, 8 * (i - alone), pair_high_words(low, high));
  }
}

INLINE vector spread(const element *x) {
  words word[WORDS];
  UNROLLED for (unsigned i = 0; i < WORDS; i++) word[i] = all_words(x->limb[i]);
  return from_words(word);
}

INLINE vector spread_lane(const vector *x, size_t index) {
  vector same;
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) same.limb[i] = all_words(x->limb[i][index]);
  return same;
}

INLINE unsigned zero_lanes(vector x) {
  UNROLLED for (unsigned i = 1; i < LIMBS; i++) x.limb[0] |= x.limb[i];
  return zero_words(x.limb[0]);
}

INLINE void carry(words *limb, unsigned count) {
  UNROLLED for (unsigned i = 0; i + 1 < count; i++) {
    limb[i + 1] += limb[i] >> LIMB_BITS;
    limb[i] &= LIMB_MASK;
  }
}

static void prepare_modulus(modulus *m, const field *f) {
  element radix = element_shift(f, f->radix, RADIX_BITS - 64 * f->limbs);
  element limb_inverse = element_shift(f, f->radix_inverse, 64 * f->limbs - LIMB_BITS);
  element shifted_radix = element_shift(f, radix, LIMB_BITS);
  uint64_t top = f->modulus.limb[WORDS - 1];
  m->element_words = f->limbs;
  m->p = spread(&f->modulus);
  m->radix = spread(&radix);
  m->shifted_radix = spread(&shifted_radix);
  m->limb_inverse = spread(&limb_inverse);
  m->negated_inverse = all_words(f->negated_inverse & LIMB_MASK);
  m->small = f->bits < ESTIMATE_SHIFT + 4;
  m->top_of_p = all_words(top >> ESTIMATE_SHIFT % 64);
  if (!m->small) {
    // 2^(bits + 29) / p, from the top 32 bits of p.
    m->reciprocal = all_words((1ULL << 61) / ((top >> (f->bits - 32) % 64) + 1) - 1);
    m->reciprocal_shift = f->bits + 29 - ESTIMATE_SHIFT;
  }
  for (unsigned i = 0; i < LIMBS; i++) {
    uint64_t borrowed = (i + 1 < LIMBS ? 1ULL << BORROW_BITS : 0) - (i ? 1ULL << (BORROW_BITS - LIMB_BITS) : 0);
    m->complement.limb[i] = LIMB_MASK + !i - m->p.limb[i];
    m->bias[0].limb[i] = m->p.limb[i] + borrowed;
    m->bias[1].limb[i] = 2 * m->p.limb[i] + borrowed;
  }
}

// Adds a b to the LIMBS + 1 limbs of the total.
INLINE void add_row(words *total, words a, const vector *b) {
  UNROLLED for (unsigned j = 0; j < LIMBS; j++) {
#ifdef LEVEL_IFMA
    total[j] = add_low_product(total[j], a, b->limb[j]);
    total[j + 1] = add_high_product(total[j + 1], a, b->limb[j]);
#else
    total[j] += multiply_low_halves(a, b->limb[j]);
#endif
  }
}

// A limb without its carry, as an operand. IFMA ignores those bits itself.
INLINE words digit(words limb) { return limb & (LIMB_BITS < 32 ? LIMB_MASK : UINT64_MAX); }

INLINE void shift_down(words *total) {
  UNROLLED for (unsigned j = 0; j < LIMBS; j++) total[j] = total[j + 1];
  total[LIMBS] = (words){0};
}

// These two divide the LIMBS + 1 limbs of the total by 2^LIMB_BITS, modulo p. The first adds less than p.
INLINE void drop_limb(const modulus *m, words *total) {
#ifdef LEVEL_IFMA
  add_row(total, add_low_product((words){0}, total[0], m->negated_inverse), &m->p);
#else
  add_row(total, multiply_low_halves(total[0], m->negated_inverse) & LIMB_MASK, &m->p);
#endif
  total[1] += total[0] >> LIMB_BITS;
  shift_down(total);
}

// This has half the latency, but adds up to 2^LIMB_BITS p, so the last two limbs go the other way.
INLINE void fold_limb(const modulus *m, words *total) {
  words low = total[0];
  shift_down(total);
  total[0] += low >> LIMB_BITS;
  add_row(total, digit(low), &m->limb_inverse);
}

// Below 2 p. The carries of `a` are passed on as its limbs are used.
INLINE void loose_product(const modulus *m, words total[LIMBS + 1], const vector *a, const vector *b) {
  words limb = {0};
  UNROLLED for (unsigned i = 0; i <= LIMBS; i++) total[i] = (words){0};
  ROW_LOOP for (unsigned i = 0; i < LIMBS - 2; i++) {
    limb = a->limb[i] + (limb >> LIMB_BITS);
    add_row(total, digit(limb), b);
    fold_limb(m, total);
  }
  UNROLLED for (unsigned i = LIMBS - 2; i < LIMBS; i++) {
    limb = a->limb[i] + (limb >> LIMB_BITS);
    add_row(total, digit(limb), b);
    drop_limb(m, total);
  }
}

INLINE vector low_limbs(const words *total) {
  vector x;
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) x.limb[i] = total[i];
  return x;
}

// Reduces a value that is below 2 p modulo R.
INLINE vector settle(const modulus *m, vector x) {
  vector less;
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) less.limb[i] = x.limb[i] + m->complement.limb[i];
  carry(x.limb, LIMBS);
  carry(less.limb, LIMBS);
  words take_less = (x.limb[LIMBS - 1] >> LIMB_BITS) - (less.limb[LIMBS - 1] >> LIMB_BITS);
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) x.limb[i] ^= (x.limb[i] ^ less.limb[i]) & take_less;
  x.limb[LIMBS - 1] &= LIMB_MASK;
  return x;
}

OUTLINE void multiply_into(const modulus *m, vector *out, const vector *a, const vector *b) {
  words total[LIMBS + 1];
  loose_product(m, total, a, b);
  *out = settle(m, low_limbs(total));
}

INLINE vector multiply(const modulus *m, vector a, vector b) {
  // Copies by limbs stay inline, where copies of whole structures would be calls.
  vector left = low_limbs(a.limb), right = low_limbs(b.limb);
  multiply_into(m, &left, &left, &right);
  return low_limbs(left.limb);
}

INLINE words top_bits(const words *limb) { return bits_at(limb, LIMBS, LIMB_BITS, ESTIMATE_SHIFT, 32); }

// The top limbs give a quotient that is nearly always right, and otherwise one too small. Adding 1 stands for the
// carries from further down, and the reciprocal is small enough to make up for it.
INLINE vector reduce(const modulus *m, vector x) {
  if (m->small) return multiply(m, x, m->radix);
  vector top = x;
#if LIMBS > 3
  top.limb[LIMBS - 3] += (top.limb[LIMBS - 4] >> LIMB_BITS) + 1;
#endif
  carry(top.limb + LIMBS - 3, 3);
  words quotient = multiply_low_halves(top_bits(top.limb), m->reciprocal) >> m->reciprocal_shift;
  words total[LIMBS + 1] = {{0}};
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) total[i] = x.limb[i];
  add_row(total, quotient, &m->complement);
  carry(total, LIMBS);
  total[LIMBS - 1] &= LIMB_MASK;
  bool sure = !zero_words((top_bits(total) - m->top_of_p) >> 63);
  return __builtin_expect(sure, true) ? low_limbs(total) : settle(m, low_limbs(total));
}

INLINE vector add(const modulus *m, vector a, vector b) {
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) a.limb[i] += b.limb[i];
  return settle(m, a);
}

INLINE vector subtract(const modulus *m, vector a, vector b) {
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) a.limb[i] += m->bias[0].limb[i] - b.limb[i];
  return settle(m, a);
}

INLINE twiddle make_twiddle(const modulus *m, vector x) { return (void)m, x; }
INLINE multiplier whole_multiplier(const twiddle *w) { return (multiplier){w, 0, false}; }
INLINE multiplier lane_multiplier(const twiddle *w, size_t index) { return (multiplier){w, index, true}; }

// Twiddles need not be reduced. These are below 1.1 p, which still leaves their products below 2 p.
OUTLINE void multiply_twiddle(const modulus *m, twiddle *out, const vector *a, const vector *b) {
  words total[LIMBS + 1];
  loose_product(m, total, a, b);
  carry(total, LIMBS);
  *out = low_limbs(total);
}

// The first twiddle comes as w R, which is the table's last but one.
OUTLINE void span_twiddle(const modulus *m, twiddle *entry) {
  multiply_into(m, &entry[LIMBS - 1], entry, &m->shifted_radix);
  words total[LIMBS + 1] = {{0}};
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) total[i] = entry->limb[i];
  for (unsigned i = LIMBS - 1; i-- > 0;) {
    entry[i] = low_limbs(total);
    drop_limb(m, total);
    carry(total, LIMBS);
  }
}

// Below 2 p.
INLINE void tabled_product(const modulus *m, words total[LIMBS + 1], const vector *a, const multiplier *w) {
  words limb = {0};
  UNROLLED for (unsigned i = 0; i <= LIMBS; i++) total[i] = (words){0};
  ROW_LOOP for (unsigned i = 0; i < LIMBS; i++) {
    vector row = spread_lane(&w->entry[i], w->lane);
    limb = a->limb[i] + (limb >> LIMB_BITS);
    add_row(total, digit(limb), &row);
  }
  drop_limb(m, total);
  drop_limb(m, total);
}

INLINE void butterfly(const modulus *m, vector *x, vector *y, const multiplier *w, unsigned count) {
  (void)count;
  words product[LIMBS + 1];
  if (w->uniform) {
    tabled_product(m, product, y, w);
  } else {
    loose_product(m, product, y, w->entry);
  }
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) {
    // Narrow limbs' products fill their lanes, and pass on one carry each.
    words limb = product[i];
    if (LIMB_BITS < 32) limb &= i + 1 < LIMBS ? LIMB_MASK : UINT64_MAX;
    if (LIMB_BITS < 32 && i) limb += product[i - 1] >> LIMB_BITS;
    y->limb[i] = x->limb[i] + m->bias[1].limb[i] - limb;
    x->limb[i] += limb;
  }
}

INLINE void unit_butterfly(const modulus *m, vector *x, vector *y) {
  vector term = reduce(m, *y);
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) {
    y->limb[i] = x->limb[i] + m->bias[0].limb[i] - term.limb[i];
    x->limb[i] += term.limb[i];
  }
}

// Up to eight 52-bit limbs have room for MAX_DOT_TERMS products.
INLINE void accumulate(const modulus *m, sum *total, const vector *a, const vector *b, bool uniform) {
  (void)m, (void)uniform;
  ROW_LOOP for (unsigned i = 0; i < LIMBS; i++) {
    add_row(total->limb + i, a[0].limb[i], &b[0]);
    add_row(total->limb + i, a[1].limb[i], &b[1]);
  }
  if (LIMB_BITS < 32 || LIMBS > 8) carry(total->limb, 2 * LIMBS);
}

INLINE vector finish_sum(const modulus *m, const sum *total) {
  words low[LIMBS + 1] = {{0}};
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) low[i] = total->limb[i];
  ROW_LOOP for (unsigned i = 0; i < LIMBS; i++) drop_limb(m, low);
  vector x;
  UNROLLED for (unsigned i = 0; i < LIMBS; i++) x.limb[i] = low[i] + total->limb[LIMBS + i];
  return reduce(m, x);
}
