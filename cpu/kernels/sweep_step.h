// One step of a sweep's round, with the field's own butterflies. Scratch memory holds loose values.
#define SWEEP_PLANES 1

typedef struct sweep_twiddles {
  multiplier w[2 * GROUP];
} sweep_twiddles;

INLINE unsigned sweep_width(unsigned stages) { return 2 * GROUP >> stages; }

INLINE void begin_round(sweep_run *run, unsigned stages) { (void)run, (void)stages; }

INLINE void begin_block(const modulus *m, const sweep_run *run, sweep_twiddles *own, unsigned stage, size_t block,
                        unsigned stages) {
  (void)m;
  read_twiddles(own->w, run->table->entries, stage, block, stages, false);
}

INLINE void sweep_step(const modulus *m, const sweep_run *run, const sweep_twiddles *own, sweep_spot spot,
                       unsigned stages, unsigned width) {
  const unsigned count = width << (stages - 1);
  vector v[2 * GROUP];
  UNROLLED for (unsigned i = 0; i < 2 * count; i++) {
    v[i] = read_spot(spot, run->from[i / width] + i % width * sizeof(vector));
  }
  if (run->backwards) {
    if (run->admits) {
      UNROLLED for (unsigned i = 0; i < 2 * count; i++) v[i] = admit(m, v[i]);
    }
    run_group(m, v, own->w, stages, count, false, true);
    // The other half's twiddle has the scale in it.
    if (run->scales) {
      multiplier scale = whole_multiplier(run->table->entries);
      EACH (i) v[i] = scale_loosely(m, v[i], &scale);
    }
    write_results(m, run, spot, v, 2 * count, width);
    return;
  }
  // A butterfly's second operand may be any bit pattern.
  if (run->scales) {
    multiplier scale = whole_multiplier(run->table->entries);
    EACH (i) v[i] = scale_loosely(m, v[i], &scale);
  } else if (run->admits) {
    EACH (i) v[i] = admit(m, v[i]);
  }
  if (run->unshifted) {
    UNROLLED for (unsigned i = 0; i < 2 * count; i++) v[i] = reduce(m, i < count ? v[i] : admit(m, v[i]));
    run_group(m, v, own->w, stages, count, true, false);
  } else {
    run_group(m, v, own->w, stages, count, false, false);
  }
  write_results(m, run, spot, v, 2 * count, width);
}
