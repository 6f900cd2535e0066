#include "cpu/runs.h"

#include <string.h>

// `rows` vectors of `lanes` elements each.
static void move_vectors(const algebra *a, strip x, run where, size_t rows, unsigned lanes, bool storing) {
  if (!rows || !lanes) return;
  bundle one;
  bundle_clear(&one);
  bundle_append(&one, a->element_bytes, 0, where.stride, lanes);
  bool repeated = !where.stride && !storing;
  tile shape = {.bundles = &one, .bundle_count = 1, .rows = repeated ? 1 : rows, .row_stride = where.stride * lanes};
  for (unsigned k = 0; k < where.degree; k++) {
    char *vectors = strip_part(x, k).data, *memory = where.memory + k * where.part_stride;
    if (storing) {
      a->kernels->store(a->modulus, &shape, vectors, memory, false);
    } else {
      a->kernels->load(a->modulus, &shape, vectors, memory);
    }
    for (size_t done = shape.rows; done < rows; done *= 2) {
      memcpy(vectors + done * a->vector_bytes, vectors, smaller(done, rows - done) * a->vector_bytes);
    }
  }
}

static void move_run(const algebra *a, strip x, run where, bool storing) {
  size_t whole = where.count >> a->lane_bits;
  move_vectors(a, x, where, whole, a->lanes, storing);
  where.memory += whole * a->lanes * where.stride;
  move_vectors(a, strip_at(a, x, whole), where, 1, (unsigned)where.count & (a->lanes - 1), storing);
}

strip run_load(const algebra *a, strip out, run from) {
  out.degree = from.degree;
  move_run(a, out, from, false);
  return out;
}

void run_store(const algebra *a, run to, strip x) { move_run(a, x, to, true); }
