// Stage j splits each of 2^j blocks, a polynomial modulo x^(2 m) - w^2, into its remainders by x^m - w and x^m + w.
// So a block has one twiddle w. A round keeps its vectors in registers for ROUND_STAGES stages.

// Blocks up to this size go through all their stages before the next is touched.
enum { FIRST_LEVEL_BYTES = 16384 };

#ifndef UNIFORM_SPAN
#define UNIFORM_SPAN 1
INLINE void multiply_twiddle(const modulus *m, twiddle *out, const vector *a, const vector *b) {
  *out = make_twiddle(m, multiply(m, *a, *b));
}
INLINE void span_twiddle(const modulus *m, twiddle *entry) { (void)m, (void)entry; }
#endif

#ifndef CIRCLE
#define CIRCLE 0
#define backward_butterfly butterfly // never called
#endif

// Does the statement with `backwards` a constant.
#define IN_DIRECTION(table, statement)  \
  do {                                  \
    if (CIRCLE && (table)->backwards) { \
      const bool backwards = true;      \
      statement;                        \
    } else {                            \
      const bool backwards = false;     \
      statement;                        \
    }                                   \
  } while (0)

// The table starts with the scale.
INLINE size_t stage_start(unsigned stage, bool varying) {
  return varying ? (size_t)1 << stage : (((size_t)1 << stage) / LANES + stage + 1) * UNIFORM_SPAN;
}

static size_t table_bytes(unsigned stages, bool varying) { return stage_start(stages, varying) * sizeof(twiddle); }

static void make_twiddles(const void *shared, const twiddle_table *table, const void *z, const void *scale) {
  const modulus *m = shared;
  const vector *root = table->roots;
  vector power = *(const vector *)z;
  for (unsigned stage = table->stages; stage-- > 0;) {
    twiddle *entry = (twiddle *)table->entries + stage_start(stage, table->varying);
    size_t blocks = (size_t)1 << stage, count = table->varying ? blocks : divide_up(blocks, LANES);
    // A sweep scales the first stage's first operands, and its twiddle scales the second.
    if (scale && !stage) {
      *(twiddle *)table->entries = make_twiddle(m, *(const vector *)scale);
      power = multiply(m, power, *(const vector *)scale);
    }
    for (size_t i = 0; i < count; i++, entry++) {
      if (table->varying ? !i : !stage) {
        *entry = make_twiddle(m, power);
      } else if (table->varying) {
        vector same = spread_lane(root + i / LANES, i % LANES);
        multiply_twiddle(m, entry, &same, &power);
      } else {
        multiply_twiddle(m, entry, &root[i], &power);
      }
      if (table->varying) continue;
      span_twiddle(m, entry);
      entry += UNIFORM_SPAN - 1;
    }
    if (stage) power = multiply(m, power, power);
  }
}

// The blocks from `first` of a stage, each of `size` vectors.
typedef struct span {
  vector *data;
  unsigned stage;
  size_t first, blocks, size;
  lookahead *ahead;
} span;

// Twiddle s of a block's stage j goes to w[2^j + s].
INLINE void read_twiddles(multiplier *w, const twiddle *table, unsigned stage, size_t block, unsigned stages,
                          bool varying) {
  UNROLLED for (unsigned j = 0; j < stages; j++) {
    const twiddle *start = table + stage_start(stage + j, varying);
    size_t index = block << j;
    UNROLLED for (unsigned s = 0, count = 1U << j; s < count; s++) {
      w[(1U << j) + s] = varying ? whole_multiplier(start + index + s)
                                 : lane_multiplier(start + index / LANES * UNIFORM_SPAN, index % LANES + s);
    }
  }
}

// v has 2 count vectors: 2^stages rows of one block, each with the same number side by side. If `unshifted`, they are
// reduced and each stage's first twiddle is 1.
INLINE void run_group(const modulus *m, vector *v, const multiplier *w, unsigned stages, unsigned count, bool unshifted,
                      bool backwards) {
  vector x[GROUP], y[GROUP];
  multiplier own[GROUP];
  UNROLLED for (unsigned turn = 0; turn < stages; turn++) {
    unsigned j = backwards ? stages - 1 - turn : turn, half = count >> j;
    EACH (i) x[i] = v[i + i / half * half];
    EACH (i) y[i] = v[i + i / half * half + half];
    EACH (i) own[i] = w[(1U << j) + i / half];
    unsigned plain = unshifted ? half : 0;
    UNROLLED for (unsigned i = 0; i < plain; i++) {
      vector total = add(m, x[i], y[i]);
      y[i] = subtract(m, x[i], y[i]);
      x[i] = total;
    }
    if (backwards) {
      backward_butterfly(m, x, y, own, count);
    } else {
      butterfly(m, x + plain, y + plain, own + plain, count - plain);
    }
    EACH (i) v[i + i / half * half] = x[i];
    EACH (i) v[i + i / half * half + half] = y[i];
  }
}

INLINE void run_round(const modulus *shared, const twiddle *table, span part, unsigned stages, unsigned width,
                      bool varying, bool backwards) {
#if GROUP_STAGES > 1
  const modulus copy = *shared, *m = &copy; // stores cannot alias it, so it stays in registers
#else
  const modulus *m = shared;
#endif
  const unsigned count = width << (stages - 1);
  const size_t stride = part.size >> stages;
  const bool fetching = part.ahead[0].lines | part.ahead[1].lines;
  for (size_t block = part.first; block < part.first + part.blocks; block++, part.data += part.size) {
    multiplier w[2 * GROUP];
    read_twiddles(w, table, part.stage, block, stages, varying);
    for (vector *at = part.data; at < part.data + stride; at += width) {
      if (fetching) fetch_ahead(part.ahead + !part.ahead->lines, count * stages);
#if GROUP_STAGES == 1
      (void)backwards;
      butterfly(m, at, at + stride, &w[1], 1);
#else
      vector v[2 * GROUP];
      UNROLLED for (unsigned i = 0; i < 2 * count; i++) v[i] = at[i / width * stride + i % width];
      run_group(m, v, w, stages, count, false, backwards);
      UNROLLED for (unsigned i = 0; i < 2 * count; i++) at[i / width * stride + i % width] = v[i];
#endif
    }
  }
}

// Gives the compiler a constant number of stages.
INLINE void try_round(const modulus *m, const twiddle_table *table, const span *part, unsigned stages, unsigned known) {
  if (stages != known || known > GROUP_STAGES || (known > ROUND_STAGES && known != GROUP_STAGES)) return;
  if (table->varying) {
    IN_DIRECTION(table, run_round(m, table->entries, *part, known, 2 * GROUP >> known, true, backwards));
  } else {
    IN_DIRECTION(table, run_round(m, table->entries, *part, known, 2 * GROUP >> known, false, backwards));
  }
}

OUTLINE void choose_round(const modulus *m, const twiddle_table *table, const span *part, unsigned stages) {
  if (GROUP > 1 && part->size < 2 * GROUP) {
    IN_DIRECTION(table, run_round(m, table->entries, *part, 1, 1, table->varying, backwards));
    return;
  }
  try_round(m, table, part, stages, 1);
  try_round(m, table, part, stages, 2);
  try_round(m, table, part, stages, 3);
}

// The last round takes GROUP_STAGES, since it has no vectors side by side to fill a group with.
static unsigned next_stages(unsigned left) {
  if (left <= GROUP_STAGES) return left == GROUP_STAGES ? left : 1;
  return (left - GROUP_STAGES - 1) % ROUND_STAGES + 1;
}

static void run_stages(const modulus *m, const twiddle_table *table, span part) {
  while (part.size > 1) {
    if (part.blocks > 1 && part.blocks * part.size * sizeof(vector) > FIRST_LEVEL_BYTES) {
      part.blocks /= 2;
      run_stages(m, table, part);
      part.first += part.blocks;
      part.data += part.blocks * part.size;
      continue;
    }
    unsigned stages = next_stages(table->stages - part.stage);
    span next = {part.data,           part.stage + stages, part.first << stages, part.blocks << stages,
                 part.size >> stages, part.ahead};
    if (CIRCLE && table->backwards) {
      run_stages(m, table, next);
      choose_round(m, table, &part, stages);
      return;
    }
#if GROUP_STAGES == 1
    span rest = part;
    if (table->unshifted && !part.first) {
      for (size_t i = 0; i < part.size / 2; i++) unit_butterfly(m, &part.data[i], &part.data[i + part.size / 2]);
      rest = (span){part.data + part.size, part.stage, 1, part.blocks - 1, part.size, part.ahead};
    }
    choose_round(m, table, &rest, stages);
#else
    choose_round(m, table, &part, stages);
#endif
    part = next;
  }
}

static void butterflies(const void *m, const twiddle_table *table, void *vectors, unsigned skipped,
                        lookahead ahead[2]) {
  span whole = {vectors, skipped, 0, (size_t)1 << skipped, (size_t)1 << (table->stages - skipped), ahead};
  for (size_t i = 1; i < whole.blocks; i++) memcpy(whole.data + i * whole.size, vectors, whole.size * sizeof(vector));
  run_stages(m, table, whole);
}
