// A field bound to its kernels, and arithmetic on strips of base or extension elements. A strip's degree says how many
// of its parts hold anything, and every operation returns its output with that set.
#ifndef ZKPOLY_CPU_ALGEBRA_H
#define ZKPOLY_CPU_ALGEBRA_H

#include "cpu/arena.h"
#include "cpu/kernels/kernels.h"

typedef struct algebra {
  const field *field;
  const kernels *kernels;
  unsigned lanes, lane_bits;
  size_t vector_bytes, element_bytes;
  void *modulus;
  strip one, data_one;         // 1 as a multiplier and as data; a product with the second makes data of a multiplier
  strip from_plain, from_data; // a product with these makes a multiplier
  bool data_is_multiplier;
  bool cramped;             // the kernels' lower limits apply
  const product_rule *rule; // null unless asked for
} algebra;

// With `extension` the algebra can multiply extension elements. False if there is no memory.
bool algebra_bind(algebra *a, const field *f, const kernels *k, bool extension);
void algebra_unbind(algebra *a);

static inline strip strip_take(const algebra *a, arena *from, size_t vectors, unsigned degree) {
  return (strip){arena_take(from, degree * vectors * a->vector_bytes), vectors * a->vector_bytes, degree};
}

static inline strip strip_at(const algebra *a, strip x, size_t index) {
  return (strip){x.data + index * a->vector_bytes, x.pitch, x.degree};
}

static inline strip strip_part(strip x, unsigned part) { return (strip){x.data + part * x.pitch, x.pitch, 1}; }

// One vector with x, as a multiplier, in every lane.
strip strip_spread(const algebra *a, strip out, const extended *x);
strip strip_spread_base(const algebra *a, strip out, const element *x);
strip strip_copy(const algebra *a, strip out, strip x, size_t count);
// Zeroes the parts from x's degree up to `degree`.
strip strip_widen(const algebra *a, strip x, unsigned degree, size_t count);
strip strip_reduce(const algebra *a, strip x, size_t count);
// Makes multipliers of loose data, in place.
strip strip_to_multipliers(const algebra *a, strip x, size_t count);
// These two work in place on x.
strip strip_add(const algebra *a, strip x, strip y, size_t count);
strip strip_subtract(const algebra *a, strip x, strip y, size_t count);
// Sets `difference` to x - y and adds y to x. All have one degree.
void strip_split(const algebra *a, strip x, strip difference, strip y, size_t count);
// x may be loose, and `out` may be x or y. Vectors go in order, so one can be an earlier result. Scaling multiplies
// each vector by the first of y.
strip strip_multiply(const algebra *a, strip out, strip x, strip y, size_t count);
strip strip_scale(const algebra *a, strip out, strip x, strip y, size_t count);

#endif
