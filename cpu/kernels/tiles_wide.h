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
          write_lanes(at, &x);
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

static void copy_lanes(void *out, const void *from, unsigned lanes) {
  for (; lanes; lanes &= lanes - 1) {
    for (size_t at = 8 * (size_t)__builtin_ctz(lanes); at < sizeof(vector); at += 8 * LANES) {
      memcpy((char *)out + at, (const char *)from + at, 8);
    }
  }
}
