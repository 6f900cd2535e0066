// The circle FFT's twiddles come from one table, in which node k has the children 2 k and 2 k + 1.

static void copy_twiddles(const void *m, const twiddle_table *table, const void *tree, const uint64_t *nodes) {
  const lane *all = tree;
  *(twiddle *)table->entries = make_twiddle(m, all_halves(all[0]));
  for (unsigned stage = 0; stage < table->stages; stage++) {
    twiddle *entry = (twiddle *)table->entries + stage_start(stage, table->varying);
    const size_t blocks = (size_t)1 << stage;
    for (size_t done = 0; done < blocks; done += LANES) {
      if (!table->varying) {
        *entry++ = make_twiddle(m, read_vector((const char *)&all[(nodes[0] << stage) + done]));
        continue;
      }
      vector rows[LANES];
      UNROLLED for (unsigned i = 0; i < LANES; i++) rows[i] =
          read_vector((const char *)&all[(nodes[i] << stage) + done]);
      transpose(rows);
      for (size_t i = 0; i < smaller(blocks, LANES); i++) *entry++ = make_twiddle(m, rows[i]);
    }
  }
}
