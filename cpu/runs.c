#include "cpu/runs.h"

_Static_assert(MAX_WOVEN >= ZKPOLY_MAX_DEGREE, "a run has a bundle for each part");

// `rows` vectors of `lanes` elements each, with a bundle for each part.
static void move_vectors(const algebra *a, strip x, run where, size_t rows, unsigned lanes, bool storing) {
  if (!rows || !lanes || !where.degree) return;
  bundle parts[MAX_WOVEN];
  for (unsigned k = 0; k < where.degree; k++) {
    bundle_clear(&parts[k]);
    bundle_append(&parts[k], a->element_bytes, k * where.part_stride, where.stride, lanes);
  }
  bool repeated = !where.stride && !storing;
  bool dense = where.part_stride == a->element_bytes && where.stride == where.degree * a->element_bytes;
  tile shape = {.bundles = parts,
                .bundle_count = where.degree,
                .pitch = where.degree > 1 ? x.pitch / a->vector_bytes : 0,
                .rows = repeated ? 1 : rows,
                .row_stride = where.stride * lanes,
                .pattern = dense && where.degree > 1 && lanes == a->lanes ? WOVEN : ANY_PATTERN};
  if (storing) {
    a->kernels->store(a->modulus, &shape, x.data, where.memory, false);
  } else {
    a->kernels->load(a->modulus, &shape, x.data, where.memory);
  }
  x.degree = where.degree;
  for (size_t done = shape.rows; done < rows; done *= 2)
    strip_copy(a, strip_at(a, x, done), x, smaller(done, rows - done));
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
