#include "cpu/powers.h"

const uint64_t lane_numbers[MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

static strip rung(const algebra *a, ladder steps, unsigned bit) {
  return strip_at(a, steps.rungs, steps.reversed ? steps.bits - 1 - bit : bit);
}

ladder ladder_build(const algebra *a, strip rungs, strip base, unsigned bits, bool reversed) {
  rungs = strip_copy(a, rungs, base, 1);
  if (bits) strip_multiply(a, strip_at(a, rungs, 1), rungs, rungs, bits - 1);
  return (ladder){rungs, bits, reversed};
}

ladder ladder_above(const algebra *a, ladder whole, unsigned first) {
  first = (unsigned)smaller(first, whole.bits);
  return (ladder){strip_at(a, whole.rungs, whole.reversed ? 0 : first), whole.bits - first, whole.reversed};
}

strip multiply_by_powers(const algebra *a, strip x, ladder steps, const uint64_t *exponents, strip spare) {
  x = strip_widen(a, x, steps.rungs.degree, 1);
  uint64_t in_any = 0, in_all = UINT64_MAX;
  for (unsigned i = 0; i < a->lanes; i++) {
    in_any |= exponents[i];
    in_all &= exponents[i];
  }
  for (unsigned bit = 0; bit < steps.bits; bit++) {
    if (!(in_any >> bit & 1)) continue;
    bool all = in_all >> bit & 1;
    strip_multiply(a, all ? x : spare, x, rung(a, steps, bit), 1);
    if (all) continue;
    unsigned lanes = 0;
    for (unsigned i = 0; i < a->lanes; i++) lanes |= (unsigned)(exponents[i] >> bit & 1) << i;
    for (unsigned k = 0; k < x.degree; k++) {
      a->kernels->copy_lanes(strip_part(x, k).data, strip_part(spare, k).data, lanes);
    }
  }
  return x;
}

strip extend_powers(const algebra *a, strip table, ladder steps, size_t count) {
  for (size_t done = 1; done < count; done *= 2) {
    strip_scale(a, strip_at(a, table, done), table, rung(a, steps, floor_log2(done)), smaller(done, count - done));
  }
  return table;
}

strip power_table(const algebra *a, strip table, ladder steps, size_t count) {
  table = multiply_by_powers(a, strip_copy(a, table, a->one, 1), steps, lane_numbers, strip_at(a, table, 1));
  return extend_powers(a, table, ladder_above(a, steps, a->lane_bits), count);
}

power_walk walk_begin(const algebra *a, ladder steps, strip partial, strip start) {
  return (power_walk){steps, strip_widen(a, strip_copy(a, partial, start, 1), steps.rungs.degree, 1), 0};
}

strip walk_to(const algebra *a, power_walk *walk, uint64_t exponent) {
  uint64_t changed = exponent ^ walk->exponent;
  uint64_t pending = changed ? exponent & UINT64_MAX >> __builtin_clzll(changed) : 0;
  strip product = strip_at(a, walk->partial, (size_t)__builtin_popcountll(exponent ^ pending));
  for (; pending; pending ^= 1ULL << floor_log2(pending)) {
    product = strip_multiply(a, strip_at(a, product, 1), product, rung(a, walk->steps, floor_log2(pending)), 1);
  }
  walk->exponent = exponent;
  return product;
}
