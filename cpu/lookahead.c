#include "cpu/lookahead.h"

lookahead lookahead_of(const char *memory, uint64_t run_bytes, uint64_t stride, uint64_t runs) {
  if (stride < run_bytes + CACHE_LINE) {
    run_bytes += (runs - 1) * stride;
    runs = 1;
  }
  uintptr_t start = (uintptr_t)memory;
  uint64_t skew = runs > 1 && stride % CACHE_LINE ? CACHE_LINE - 1 : start % CACHE_LINE;
  uint64_t bytes = round_up(run_bytes + skew, CACHE_LINE);
  return (lookahead){start, start + bytes, bytes, stride, runs * bytes / CACHE_LINE, 0};
}

lookahead tile_lookahead(const algebra *a, const tile *shape, const char *memory) {
  const bundle *last = &shape->bundles[shape->bundle_count - 1];
  uint64_t first = shape->bundles[0].offset[0], end = last->offset[last->lanes - 1] + a->element_bytes;
  if (!shape->rows || end <= first) return (lookahead){0};
  lookahead ahead = lookahead_of(memory + first, end - first, shape->row_stride, shape->rows);
  uint64_t useful = shape->rows * shape->bundle_count * a->lanes * a->element_bytes;
  return ahead.lines * CACHE_LINE <= 4 * useful ? ahead : (lookahead){0};
}

void set_pace(lookahead *ahead, unsigned count, uint64_t steps) {
  uint64_t lines = 0;
  for (unsigned i = 0; i < count; i++) lines += ahead[i].lines;
  for (unsigned i = 0; i < count && lines; i++) ahead[i].pace = divide_up(256 * lines, steps);
}
