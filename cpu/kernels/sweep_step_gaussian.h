// One step of a sweep's round for Goldilocks with IFMA. There i = 2^48 is a square root of -1, so an element can be
// held as a + b i with two limbs below 2^52. Sums then need no carries, a product by i is free, and a round of two
// stages takes three products. Scratch memory has a plane for each limb.
#define SWEEP_PLANES 2

typedef struct gaussian {
  words real, imaginary;
} gaussian;

// w and w i, in digits below 2^34, times 16 so that a 52-bit product splits at i.
typedef struct gaussian_twiddle {
  gaussian for_real, for_imaginary;
} gaussian_twiddle;

// For each row of a block. Row 0 has one only when it is scaled.
typedef struct sweep_twiddles {
  gaussian_twiddle w[4];
} sweep_twiddles;

#define LIMB_MASK ((1ULL << 48) - 1)
// A multiple of p that is added to row 0, so that no output is negative: each has at most two negative terms, and a
// product's limbs are between -2^39 and 2^49 + 2^39. The outputs are then below 13.1 * 2^48.
#define BIAS_REAL ((5ULL << 48) + 5)
#define BIAS_IMAGINARY ((5ULL << 48) - 5)

INLINE unsigned sweep_width(unsigned stages) { return (void)stages, 1; }

// Whether the transform's root of order 4 is -i. Rows 1 and 3 then change places, which negates their difference.
INLINE bool is_conjugate(const sweep_run *run) {
  const lane i_times_radix = 0xfffffffeffff0001;
  return ((const lane *)run->table->roots)[1] != i_times_radix;
}

INLINE void begin_round(sweep_run *run, unsigned stages) {
  if (stages < 2 || !is_conjugate(run)) return;
  size_t first = run->from[1];
  run->from[1] = run->from[3];
  run->from[3] = first;
}

// 2^32 = 1 + 2^16 i, and 2^32 + 2^16 - 1 + (2^32 - 2^16 - 1) i = 0.
INLINE gaussian_twiddle to_digits(words w) {
  words middle = w >> 32 & 0xffff;
  gaussian digits = {((w & UINT32_MAX) + middle) << 4, ((middle << 16) + (w >> 48)) << 4};
  return (gaussian_twiddle){digits, {(0x10000ffffULL << 4) - digits.imaginary, (0xfffeffffULL << 4) + digits.real}};
}

INLINE words plain_twiddle(const modulus *m, const twiddle *table, size_t index) {
  words shifted = spread_lane(&table[index / LANES].for_low, index % LANES);
  return add_fraction(m, shifted >> 32, shifted);
}

INLINE words times_twiddle(const modulus *m, words x, const twiddle *table, size_t index) {
  return multiply(m, x, m->p - spread_lane(&table[index / LANES].for_high, index % LANES));
}

// With t the twiddle of the second stage's first half, row r is multiplied by t^r.
INLINE void begin_block(const modulus *m, const sweep_run *run, sweep_twiddles *own, unsigned stage, size_t block,
                        unsigned stages) {
  const twiddle *table = run->table->entries, *first = table + stage_start(stage, false);
  own->w[0] = run->scales ? to_digits(plain_twiddle(m, table, 0)) : (gaussian_twiddle){0};
  own->w[stages] = to_digits(plain_twiddle(m, first, block));
  if (stages < 2) return;
  words once = plain_twiddle(m, table + stage_start(stage + 1, false), 2 * block);
  words thrice = times_twiddle(m, once, first, block);
  if (run->scales) once = times_twiddle(m, once, table, 0);
  bool conjugate = is_conjugate(run);
  own->w[1] = to_digits(conjugate ? thrice : once);
  own->w[3] = to_digits(conjugate ? once : thrice);
}

INLINE gaussian plus(gaussian a, gaussian b) { return (gaussian){a.real + b.real, a.imaginary + b.imaginary}; }
INLINE gaussian minus(gaussian a, gaussian b) { return (gaussian){a.real - b.real, a.imaginary - b.imaginary}; }

INLINE void multiply_rows(gaussian *x, const gaussian_twiddle *w, unsigned count) {
  words real[4], imaginary[4], wrapped[4];
  EACH (r) imaginary[r] = add_low_product((words){0}, x[r].real, w[r].for_real.imaginary);
  EACH (r) real[r] = add_low_product((words){0}, x[r].real, w[r].for_real.real);
  EACH (r) wrapped[r] = add_high_product((words){0}, x[r].real, w[r].for_real.imaginary);
  EACH (r) imaginary[r] = add_low_product(imaginary[r], x[r].imaginary, w[r].for_imaginary.imaginary);
  EACH (r) real[r] = add_low_product(real[r], x[r].imaginary, w[r].for_imaginary.real);
  EACH (r) wrapped[r] = add_high_product(wrapped[r], x[r].imaginary, w[r].for_imaginary.imaginary);
  EACH (r) imaginary[r] = add_high_product(imaginary[r] >> 4, x[r].real, w[r].for_real.real);
  EACH (r) x[r].real = (real[r] >> 4) - wrapped[r];
  EACH (r) x[r].imaginary = add_high_product(imaginary[r], x[r].imaginary, w[r].for_imaginary.real);
}

// Gives a loose word that is 16 too large. 2^64 = 2^32 - 1, and 2^96 = -1.
INLINE void pack(const modulus *m, vector *out, gaussian *x, unsigned count) {
  words upper[4];
  word_mask wrapped[4];
  EACH (r) x[r].imaginary += x[r].real >> 48;
  EACH (r) upper[r] = multiply_low_halves(x[r].imaginary >> 16, m->wrap);
  EACH (r) out[r] = (x[r].real & LIMB_MASK) | x[r].imaginary << 48;
  EACH (r) upper[r] += 16 - (x[r].imaginary >> 48);
  EACH (r) out[r] += upper[r];
  EACH (r) wrapped[r] = below(out[r], upper[r]);
  EACH (r) out[r] = add_where(wrapped[r], out[r], m->wrap);
}

INLINE void sweep_step(const modulus *m, const sweep_run *run, const sweep_twiddles *own, sweep_spot spot,
                       unsigned stages, unsigned width) {
  const unsigned count = 1U << stages;
  gaussian x[4];
  EACH (r) x[r].real = read_spot(spot, run->from[r]);
  if (run->reads) {
    EACH (r) x[r] = (gaussian){x[r].real & LIMB_MASK, x[r].real >> 48};
  } else {
    EACH (r) x[r].imaginary = read_spot(spot, run->from[r] + run->plane);
  }
  if (!run->unshifted) multiply_rows(x + 1, own->w + 1, count - 1);
  if (run->scales) {
    multiply_rows(x, own->w, 1);
  } else if (!run->reads) {
    x[0] =
        (gaussian){(x[0].real & LIMB_MASK) - (x[0].imaginary >> 48), (x[0].imaginary & LIMB_MASK) + (x[0].real >> 48)};
  }
  x[0] = plus(x[0], (gaussian){all_words(run->writes ? BIAS_REAL - 16 : BIAS_REAL), all_words(BIAS_IMAGINARY)});

  gaussian total = plus(x[0], x[stages]), difference = minus(x[0], x[stages]);
  if (stages == 1) {
    x[0] = total;
    x[1] = difference;
  } else {
    gaussian odd_total = plus(x[1], x[3]), odd = minus(x[1], x[3]);
    x[0] = plus(total, odd_total);
    x[1] = minus(total, odd_total);
    x[2] = (gaussian){difference.real - odd.imaginary, difference.imaginary + odd.real};
    x[3] = (gaussian){difference.real + odd.imaginary, difference.imaginary - odd.real};
  }

  if (run->writes) {
    vector packed[4];
    pack(m, packed, x, count);
    write_results(m, run, spot, packed, count, width);
  } else {
    EACH (r) write_spot(spot, run->to[r], x[r].real);
    EACH (r) write_spot(spot, run->to[r] + run->plane, x[r].imaginary);
  }
}
