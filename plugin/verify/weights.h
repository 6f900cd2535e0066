// The weights that a check gives to the rows or the columns of a matrix, made a tile at a time.
#ifndef ZKPOLY_PLUGIN_VERIFY_WEIGHTS_H
#define ZKPOLY_PLUGIN_VERIFY_WEIGHTS_H

#include "fields/circle/circle.h"
#include "plugin/verify/algebra.h"

// Index k has the weight scale * ratio^k * (secret j for each bit j of k), with other secrets in each round.
typedef struct weighting {
  value scale, ratio;
  span secrets; // a round's follow each other from its element; null for none

  // With points, the weight is instead the sum over q of mix[round * point_count + q] * points[q]^k.
  span points, mix;
  uint64_t point_count;

  // With a table, it is instead table[round * length + k], or at k's bits reversed.
  span table;
  bool table_reversed;

  // Index i holds f(shift root^i), and has the weight that makes the sum what the above gives for f's coefficients.
  bool on_values;
  value root, shift;

  // On the circle a point is two elements, x then y, and stands for the basis there instead of its powers. Values lie
  // on this domain.
  const circle_domain *circle;
} weighting;

// A tile's positions: `runs` runs of `run` consecutive ones, `pitch` apart.
typedef struct selection {
  uint64_t first, run, runs, pitch;
} selection;

// A weighting laid over the positions of one dimension.
typedef struct axis {
  const algebra *algebra;
  const weighting *weighting;
  unsigned rounds;
  uint64_t length;
  bool reversed;
  unsigned tile_bits; // a tile has 2^tile_bits positions; the last may have fewer
  unsigned run_bits;  // and, if they are values in natural order, runs of this size

  // Filled by axis_prepare.
  unsigned bits;
  value inverse_root, inverse_shift, inverse_length;
  span shared; // for values on the circle, the x of each twiddle and then the y of each
  uint64_t shared_count, twiddle_count;
} axis;

// Of the weights before their common factor.
unsigned weighting_degree(const weighting *w);
static inline unsigned point_elements(const weighting *w) { return w->circle ? 2 : 1; }

bool axis_prepare(axis *x);
void axis_release(axis *x);
uint64_t axis_tiles(const axis *x);
selection axis_select(const axis *x, uint64_t tile);

// How many elements of the weighting's degree a thread needs for the two calls below.
uint64_t axis_buffer_count(const axis *x);
void axis_fill(const axis *x, selection positions, span buffer);
// One round's weights of the tile that was filled last. They are still to be multiplied by `common`.
span axis_weights(const axis *x, selection positions, span buffer, unsigned round, value *common);

#endif
