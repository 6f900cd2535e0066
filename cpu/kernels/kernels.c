// The build defines one LEVEL_, the ARITHMETIC header with its WORDS, and KERNELS, the name of the table.
#ifndef __clang__
// These would undo the order of steps, which is chosen to hide latency and to stay within the registers.
#pragma GCC optimize("no-tree-ter", "no-tree-reassoc")
#endif

#include "cpu/kernels/kernels.h"

#include "cpu/kernels/simd.h"
#include "support/bits.h"

#include ARITHMETIC
#include "cpu/kernels/lookahead.h"

#ifdef WORDS
#include "cpu/kernels/tiles_wide.h"
#else
#include "cpu/kernels/tiles_narrow.h"
#endif

#include "cpu/kernels/butterflies.h"
#include "cpu/kernels/products.h"
#ifndef WORDS
#include "cpu/kernels/sweeps.h"
#endif
#if CIRCLE
#include "cpu/kernels/circle.h"
#endif

static void prepare(void *m, const field *f) { prepare_modulus(m, f); }
static void spread_element(void *out, const element *x) { *(vector *)out = spread(x); }
static unsigned find_zero_lanes(const void *reduced) { return zero_lanes(*(const vector *)reduced); }

static void reduce_all(const void *m, void *vectors, size_t count) {
  for (vector *x = vectors; count--; x++) *x = reduce(m, *x);
}

static void add_all(const void *m, void *out, const void *a, const void *b, size_t count) {
  for (size_t i = 0; i < count; i++) ((vector *)out)[i] = add(m, ((const vector *)a)[i], ((const vector *)b)[i]);
}

static void subtract_all(const void *m, void *out, const void *a, const void *b, size_t count) {
  for (size_t i = 0; i < count; i++) ((vector *)out)[i] = subtract(m, ((const vector *)a)[i], ((const vector *)b)[i]);
}

static void multiply_all(const void *m, void *out, const void *a, const void *b, size_t count, bool repeat) {
  const vector *right = b;
  for (size_t i = 0; i < count; i++, right += !repeat) ((vector *)out)[i] = multiply(m, ((const vector *)a)[i], *right);
}

const kernels KERNELS = {
    .lanes = LANES,
    .radix_bits = RADIX_BITS,
#if CRAMPED
    .roomy_bits = 64 * WORDS - 1,
#endif
    .product_picoseconds = PRODUCT_PICOSECONDS,
    .vector_bytes = sizeof(vector),
    .table_bytes = table_bytes,
    .modulus_bytes = sizeof(modulus),
    .prepare = prepare,
    .spread = spread_element,
    .load = load_tile,
    .store = store_tile,
    .reduce = reduce_all,
    .add = add_all,
    .subtract = subtract_all,
    .multiply = multiply_all,
    .multiply_extended = multiply_extended,
    .pick_lanes = pick_lanes,
    .copy_lanes = copy_lanes,
    .zero_lanes = find_zero_lanes,
    .make_twiddles = make_twiddles,
    .butterflies = butterflies,
#ifndef WORDS
    .sweep_stages = SWEEP_STAGES,
    .sweep_planes = SWEEP_PLANES,
    .sweep = run_sweep,
#endif
#if CIRCLE
    .copy_twiddles = copy_twiddles,
#endif
    .dot = dot,
};
