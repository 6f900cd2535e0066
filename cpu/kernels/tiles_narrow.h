// Loads and stores for elements of one lane. Each function serves both directions, so that they cannot disagree.

// Rows are moved in blocks, so that neighbouring bundles find the cache lines that they share. Rows a multiple of 1024
// bytes apart crowd into few of the cache's sets, and go in smaller blocks.
enum { MANY_ROWS = 32, FEW_ROWS = 4, MOST_SEGMENTS = LANES / 2 };
enum { LANE_HALVES = sizeof(lane) / 4 };

INLINE size_t slot_of(const tile *shape, size_t row) { return shape->slots ? shape->slots[row] : row; }

INLINE vector read_vector(const char *memory) {
  vector x;
  memcpy(&x, memory, sizeof x);
  return x;
}

INLINE void transpose(vector *rows) {
  enum { PER_BLOCK = 16 / sizeof(lane) };
  words *pairs = (words *)rows;
  if (sizeof(lane) == 4) {
    UNROLLED for (unsigned i = 0; i + 3 < LANES; i += 4) {
      halves a = (halves)rows[i], b = (halves)rows[i + 1], c = (halves)rows[i + 2], d = (halves)rows[i + 3];
      pairs[i] = (words)pair_low(a, b);
      pairs[i + 1] = (words)pair_low(c, d);
      pairs[i + 2] = (words)pair_high(a, b);
      pairs[i + 3] = (words)pair_high(c, d);
    }
  }
  UNROLLED for (unsigned i = 0; i < LANES; i += 2) {
    words a = pairs[i], b = pairs[i + 1];
    pairs[i] = pair_low_words(a, b);
    pairs[i + 1] = pair_high_words(a, b);
  }
  UNROLLED for (unsigned i = 0; i < PER_BLOCK; i++) transpose_blocks(pairs + i, PER_BLOCK);
}

// One bundle over some rows. `memory` is at row 0.
typedef struct row_block {
  const tile *shape;
  const bundle *lanes;
  vector *vectors;
  char *memory;
  size_t first, end;
} row_block;

INLINE void move_vector(const modulus *m, vector *slot, char *at, bool storing) {
  if (storing) {
    vector x = reduce(m, *slot);
    memcpy(at, &x, sizeof x);
  } else {
    *slot = admit(m, read_vector(at));
  }
}

INLINE void move_whole(const modulus *m, row_block b, bool storing) {
  char *at = b.memory + b.lanes->offset[0] + b.first * b.shape->row_stride;
  for (size_t row = b.first; row < b.end; row++, at += b.shape->row_stride) {
    move_vector(m, &b.vectors[slot_of(b.shape, row)], at, storing);
  }
}

INLINE void move_segments(const modulus *m, row_block b, bool storing) {
  for (unsigned starts = b.lanes->starts; starts;) {
    unsigned first = (unsigned)__builtin_ctz(starts);
    starts &= starts - 1;
    unsigned end = starts ? (unsigned)__builtin_ctz(starts) : b.lanes->lanes;
    mask where = mask_of((1U << LANE_HALVES * end) - (1U << LANE_HALVES * first));
    uintptr_t at = (uintptr_t)b.memory + b.lanes->offset[first] - first * sizeof(lane) + b.first * b.shape->row_stride;
    for (size_t row = b.first; row < b.end; row++, at += b.shape->row_stride) {
      vector *slot = &b.vectors[slot_of(b.shape, row)];
      if (storing) {
        store_where(where, (void *)at, (halves)reduce(m, *slot));
      } else {
        vector x = (vector)load_where(where, (const void *)at, first ? (halves)*slot : (halves){0});
        *slot = starts ? x : admit(m, x);
      }
    }
  }
}

// For lanes that each have `rows * count` elements in a row, which go round `count` bundles in turn.
INLINE void move_transposed(const modulus *m, row_block b, bool storing, size_t count) {
  // Lanes are often a power of two apart and would evict each other's cache lines, so each is stored several at a time.
  enum { BATCH = 4 };
  vector rows[LANES], *slots[LANES], batch[LANES][BATCH];
  size_t row = 0, turn = 0, vectors = b.end * count / LANES;
  for (size_t done = 0; done < vectors; done++) {
    UNROLLED for (unsigned i = 0; i < LANES; i++) {
      slots[i] = &b.vectors[turn * b.shape->pitch + slot_of(b.shape, row)];
      row += ++turn == count;
      turn = turn == count ? 0 : turn;
      if (storing) {
        rows[i] = reduce(m, *slots[i]);
      } else if (i < b.lanes->lanes) {
        rows[i] = admit(m, read_vector(b.memory + b.lanes->offset[i] + done * sizeof(vector)));
      } else {
        rows[i] = (vector){0};
      }
    }
    transpose(rows);
    UNROLLED for (unsigned i = 0; i < LANES; i++) * (storing ? &batch[i][done % BATCH] : slots[i]) = rows[i];
    if (!storing || (done % BATCH != BATCH - 1 && done + 1 < vectors)) continue;
    for (unsigned i = 0; i < b.lanes->lanes; i++) {
      char *at = b.memory + b.lanes->offset[i] + (done - done % BATCH) * sizeof(vector);
      UNROLLED for (unsigned k = 0; k < BATCH; k++) {
        if (k <= done % BATCH) memcpy(at + k * sizeof(vector), &batch[i][k], sizeof(vector));
      }
    }
  }
}

INLINE void move_singly(const modulus *m, row_block b, bool storing) {
  for (size_t row = b.first; row < b.end; row++) {
    vector *slot = &b.vectors[slot_of(b.shape, row)];
    *slot = storing ? reduce(m, *slot) : (vector){0};
    char *at = b.memory + row * b.shape->row_stride;
    for (unsigned i = 0; i < b.lanes->lanes; i++) {
      char *own = (char *)slot + i * sizeof(lane);
      memcpy(storing ? at + b.lanes->offset[i] : own, storing ? own : at + b.lanes->offset[i], sizeof(lane));
    }
  }
  for (size_t row = b.first; row < b.end && !storing; row++) {
    b.vectors[slot_of(b.shape, row)] = admit(m, b.vectors[slot_of(b.shape, row)]);
  }
}

INLINE bool is_whole(const bundle *x) { return x->starts == 1 && x->lanes == LANES; }

// For whole bundles that follow one another, in the order of memory.
INLINE void move_rows(const modulus *m, const tile *shape, vector *vectors, char *memory, bool storing) {
  memory += shape->bundles->offset[0];
  for (size_t row = 0; row < shape->rows; row++, memory += shape->row_stride) {
    vector *slot = &vectors[slot_of(shape, row)];
    for (size_t i = 0; i < shape->bundle_count; i++, slot += shape->pitch) {
      move_vector(m, slot, memory + i * sizeof(vector), storing);
    }
  }
}

// Half h of output vector k is half `source[k][h]` of the inputs, counted through all of them.
INLINE void weave(halves *out, const halves *in, const halves *source, unsigned count) {
  EACH (k) {
    out[k] = permute(in[0], source[k]);
    UNROLLED for (unsigned i = 1; i < count; i++) {
      out[k] = blend(equal(source[k] / (SIMD_BYTES / 4), all_halves(i)), permute(in[i], source[k]), out[k]);
    }
  }
}

// The halves of memory's vector i that belong to bundle k.
INLINE mask woven_halves(unsigned i, unsigned k, unsigned count) {
  unsigned bits = 0;
  UNROLLED for (unsigned h = 0; h < SIMD_BYTES / 4; h++) bits |= (unsigned)((i * LANES + h / LANE_HALVES) % count == k)
                                                                 << h;
  return mask_of(bits);
}

// With an odd count a bundle's elements all lie in different lanes, so one permutation serves it.
INLINE void weave_odd(halves *out, halves *in, const halves *source, unsigned count, bool storing) {
  EACH (i) in[i] = storing ? permute(in[i], source[i]) : in[i];
  EACH (k) {
    out[k] = in[0];
    UNROLLED for (unsigned i = 1; i < count; i++) {
      out[k] = blend(storing ? woven_halves(k, i, count) : woven_halves(i, k, count), in[i], out[k]);
    }
    if (!storing) out[k] = permute(out[k], source[k]);
  }
}

INLINE void move_woven(const modulus *m, const tile *shape, vector *vectors, char *memory, bool storing,
                       unsigned count) {
  static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const halves number = (halves)read_vector((const char *)numbers), own_lane = number / LANE_HALVES;
  halves source[MAX_WOVEN], in[MAX_WOVEN], out[MAX_WOVEN];
  EACH (k) {
    halves place = own_lane + k * LANES, turn = place * (256 * 256 / count + 1) >> 16; // place / count
    halves index = own_lane * count + k;
    if (storing) index = (place - turn * count) * LANES + turn;
    // An odd number's cube is its inverse modulo 16.
    if (storing && count % 2) index = (own_lane - k) * count * count * count;
    source[k] = index * LANE_HALVES + number % LANE_HALVES;
  }
  memory += shape->bundles->offset[0];
  for (size_t row = 0; row < shape->rows; row++, memory += shape->row_stride) {
    size_t slot = slot_of(shape, row);
    EACH (k)
      in[k] =
          (halves)(storing ? reduce(m, vectors[k * shape->pitch + slot]) : read_vector(memory + k * sizeof(vector)));
    if (count % 2) {
      weave_odd(out, in, source, count, storing);
    } else {
      weave(out, in, source, count);
    }
    EACH (k) {
      if (storing) {
        memcpy(memory + k * sizeof(vector), &out[k], sizeof(vector));
      } else {
        vectors[k * shape->pitch + slot] = admit(m, (vector)out[k]);
      }
    }
  }
}

INLINE void move_tile(const modulus *shared, const tile *given, vector *vectors, char *memory, bool storing) {
  const modulus m = *shared;
  const tile shape = *given;
  if (shape.pattern == WOVEN && SIMD_BYTES > 16) {
#define TRY_WOVEN(count) \
  if (shape.bundle_count == (count)) move_woven(&m, &shape, vectors, memory, storing, count)
    TRY_WOVEN(2);
    TRY_WOVEN(3);
    TRY_WOVEN(4);
    TRY_WOVEN(5);
    TRY_WOVEN(6);
    TRY_WOVEN(7);
    TRY_WOVEN(8);
    return;
  }
  if (shape.pattern == PACKED && shape.rows % LANES == 0) {
    move_transposed(&m, (row_block){&shape, shape.bundles, vectors, memory, 0, shape.rows}, storing,
                    shape.bundle_count);
    return;
  }
  size_t start = shape.row_stride == sizeof(lane) ? shape.rows - shape.rows % LANES : 0;
  for (size_t i = 0; i < shape.bundle_count && start; i++) {
    move_transposed(&m, (row_block){&shape, &shape.bundles[i], vectors + i * shape.pitch, memory, 0, start}, storing,
                    1);
  }
  bool dense = shape.bundle_count > 1 && !start;
  for (size_t i = 0; i < shape.bundle_count && dense; i++) {
    dense = is_whole(&shape.bundles[i]) && shape.bundles[i].offset[0] == shape.bundles->offset[0] + i * sizeof(vector);
  }
  if (dense) {
    move_rows(&m, &shape, vectors, memory, storing);
    return;
  }
  size_t block_rows = shape.bundle_count == 1 || shape.row_stride % 1024 ? MANY_ROWS : FEW_ROWS;
  for (size_t first = start; first < shape.rows; first += block_rows) {
    size_t end = smaller(first + block_rows, shape.rows);
    for (size_t i = 0; i < shape.bundle_count; i++) {
      row_block b = {&shape, &shape.bundles[i], vectors + i * shape.pitch, memory, first, end};
      if (is_whole(b.lanes)) {
        move_whole(&m, b, storing);
      } else if (__builtin_popcount(b.lanes->starts) <= MOST_SEGMENTS) {
        move_segments(&m, b, storing);
      } else {
        move_singly(&m, b, storing);
      }
    }
  }
}

static void load_tile(const void *m, const tile *shape, void *vectors, const char *memory) {
  move_tile(m, shape, vectors, (char *)memory, false);
}

// Reducing costs less than asking whether to.
static void store_tile(const void *m, const tile *shape, void *vectors, char *memory, bool loose) {
  (void)loose;
  move_tile(m, shape, vectors, memory, true);
}

static void pick_lanes(void *out, const void *from, const uint64_t *indices) {
  vector x;
  UNROLLED for (unsigned i = 0; i < LANES; i++) x[i] = ((const lane *)from)[indices[i]];
  *(vector *)out = x;
}

static void copy_lanes(void *out, const void *from, unsigned lanes) {
  unsigned bits = sizeof(lane) == 4 ? lanes : 0;
  for (unsigned i = 0; sizeof(lane) == 8 && i < LANES; i++) bits |= (lanes >> i & 1) * 3 << 2 * i;
  *(halves *)out = blend(mask_of(bits), *(const halves *)from, *(halves *)out);
}
