// Loads and stores for elements of whole words, where each lane is moved on its own.

// Rows are moved in blocks, so that neighbouring bundles find the cache lines that they share.
enum { BLOCK_ROWS = 8 };

INLINE void move_tile(const modulus *m, const tile *shape, vector *vectors, char *memory, bool storing, bool loose) {
  uint64_t unused[WORDS] = {0};
  for (size_t first = 0; first < shape->rows; first += BLOCK_ROWS) {
    for (size_t b = 0; b < shape->bundle_count; b++) {
      const bundle *lanes = &shape->bundles[b];
      for (size_t row = first; row < smaller(first + BLOCK_ROWS, shape->rows); row++) {
        char *at[LANES];
        UNROLLED for (unsigned i = 0; i < LANES; i++) {
          at[i] = i < lanes->lanes ? memory + row * shape->row_stride + lanes->offset[i] : (char *)unused;
        }
        vector *slot = &vectors[b * shape->pitch + (shape->slots ? shape->slots[row] : row)];
        if (storing) {
          vector x = loose ? reduce(m, *slot) : *slot;
          write_lanes(m, at, &x);
        } else {
          *slot = read_lanes(m, (const char *const *)at);
        }
      }
    }
  }
}

static void load_tile(const void *m, const tile *shape, void *vectors, const char *memory) {
  move_tile(m, shape, vectors, (char *)memory, false, false);
}

static void store_tile(const void *m, const tile *shape, void *vectors, char *memory, bool loose) {
  move_tile(m, shape, vectors, memory, true, loose);
}

INLINE void copy_lane(vector *out, size_t to, const vector *x, size_t from) {
  UNROLLED for (size_t at = 0; at < sizeof(vector); at += 8 * LANES) {
    memcpy((char *)out + at + 8 * to, (const char *)x + at + 8 * from, 8);
  }
}

static void pick_lanes(void *out, const void *from, const uint64_t *indices) {
  for (unsigned i = 0; i < LANES; i++) copy_lane(out, i, (const vector *)from + indices[i] / LANES, indices[i] % LANES);
}

static void copy_lanes(void *out, const void *from, unsigned lanes) {
  for (unsigned i = 0; i < LANES; i++) {
    if (lanes >> i & 1) copy_lane(out, i, from, i);
  }
}
