// With factor j = secret j * ratio^(2^j), coefficient k has the product of the factors of its bits, and the value at x
// on a domain of size N has the product over j of (1 + factor j / x^(2^j)), over N. Factor j of that product is the
// same at 2^j points, so a tile of whole cosets costs two multiplications a position. On the circle
// the secrets are the factors, and the point's y, its x, the x of its square and so on take the place of x^(2^j).
#include "plugin/verify/weights.h"

#include "plugin/verify/circle.h"
#include "support/bits.h"

typedef struct factor_list {
  value of_bit[ZKPOLY_MAX_LOG_LENGTH];
} factor_list;

// One step of the product on values. It turns `count` weights into as many again at `sibling`, if that is not 0.
typedef struct level {
  uint64_t count, interval, sibling;
} level;

unsigned weighting_degree(const weighting *w) {
  if (w->table.at) return w->table.degree;
  return w->point_count ? w->points.degree : w->ratio.degree;
}

static uint64_t tile_size(const axis *x) { return (uint64_t)1 << x->tile_bits; }

static uint64_t index_at(const axis *x, uint64_t position) {
  return x->reversed ? reverse_bits(position, x->bits) : position;
}

// Such weights are the same in each tile, but for a common factor.
static bool is_rank_one(const axis *x) {
  return !x->weighting->table.at && !x->weighting->point_count && !x->weighting->on_values;
}

// Such weights are read where they are.
static bool is_table_in_order(const axis *x) {
  return x->weighting->table.at && x->weighting->table_reversed == x->reversed;
}

// With `by_position`, in the order of a position's bits instead of an index's.
static void list_factors(const axis *x, value ratio, unsigned round, bool by_position, factor_list *factors) {
  const algebra *a = x->algebra;
  span secrets = x->weighting->secrets;
  for (unsigned j = 0; j < x->bits; j++, ratio = value_multiply(a, ratio, ratio)) {
    value *factor = &factors->of_bit[by_position && x->reversed ? x->bits - 1 - j : j];
    *factor = ratio;
    if (secrets.at) *factor = value_multiply(a, ratio, value_at(a, span_dense(a, span_from(secrets, round).at, 1), j));
  }
}

static void list_point_factors(const axis *x, uint64_t point, bool by_position, factor_list *factors) {
  const algebra *a = x->algebra;
  const weighting *w = x->weighting;
  if (!w->circle) {
    list_factors(x, value_at(a, w->points, point), 0, by_position, factors);
    return;
  }
  value factor = value_at(a, w->points, 2 * point + 1);
  for (unsigned j = 0; j < x->bits; j++) {
    factors->of_bit[by_position && x->reversed ? x->bits - 1 - j : j] = factor;
    factor = j ? x_of_square(a, factor) : value_at(a, w->points, 2 * point);
  }
}

static value weight_at(const axis *x, const factor_list *by_position, uint64_t position) {
  value weight = x->weighting->scale;
  for (unsigned j = 0; j < x->bits; j++) {
    if (position >> j & 1) weight = value_multiply(x->algebra, weight, by_position->of_bit[j]);
  }
  return weight;
}

static level level_at(const axis *x, unsigned j) {
  unsigned coset_bits = x->tile_bits - x->run_bits;
  if (j >= coset_bits) return (level){(uint64_t)1 << x->run_bits, 1, 0};
  uint64_t count = tile_size(x) >> (j + 1);
  return x->reversed ? (level){count, (uint64_t)2 << j, (uint64_t)1 << j} : (level){count, 1, count};
}

// How far the index of a tile's member is from that of its first.
static uint64_t index_distance(const axis *x, uint64_t member) {
  if (x->reversed) return index_at(x, member);
  selection positions = axis_select(x, 0);
  return member % positions.run + member / positions.run * positions.pitch;
}

// For each level from the last, root^(-distance 2^j) at each of its weights.
static void build_twiddles(axis *x) {
  const algebra *a = x->algebra;
  span twiddles = x->shared;
  for (unsigned j = x->bits; j--;) {
    level step = level_at(x, j);
    factor_list factors;
    unsigned bits = floor_log2(step.count);
    for (unsigned bit = 0; bit < bits; bit++) {
      factors.of_bit[bit] = value_power(a, x->inverse_root, (index_distance(x, step.interval << bit) << j) % x->length);
    }
    span_expand(a, twiddles, &a->one, factors.of_bit, bits);
    twiddles = span_from(twiddles, step.count);
  }
}

// Level j of the circle depends on this power of a point.
static uint64_t circle_exponent(unsigned j) { return j ? (uint64_t)1 << (j - 1) : 1; }

// For each level from the last, that power of step^distance at each of its weights.
static void build_circle_twiddles(axis *x) {
  const algebra *a = x->algebra;
  complex_span twiddles = {x->shared, span_from(x->shared, x->twiddle_count)};
  complex_value step = complex_from_plain(a, x->weighting->circle->step);
  for (unsigned j = x->bits; j--;) {
    level at = level_at(x, j);
    complex_value factors[ZKPOLY_MAX_LOG_LENGTH];
    unsigned bits = floor_log2(at.count);
    for (unsigned bit = 0; bit < bits; bit++) {
      factors[bit] = complex_power(a, step, index_distance(x, at.interval << bit) * circle_exponent(j) % x->length);
    }
    complex_expand(a, twiddles, factors, bits);
    twiddles = complex_from(twiddles, at.count);
  }
}

// The inverse of each level's coordinate at each of a tile's weights. There is room for as many again after `out`.
static void fill_circle_twiddles(const axis *x, selection positions, span out) {
  const algebra *a = x->algebra;
  const circle_domain *domain = x->weighting->circle;
  uint64_t index = index_at(x, positions.first), end = x->twiddle_count;
  complex_value first = complex_multiply(a, complex_from_plain(a, domain->start),
                                         complex_power(a, complex_from_plain(a, domain->step), index));
  complex_span twiddles = {x->shared, span_from(x->shared, x->twiddle_count)};
  span scratch = span_from(out, x->twiddle_count);
  for (unsigned j = 0; j < x->bits; j++) {
    uint64_t count = level_at(x, j).count;
    end -= count;
    if (j > 1) first = complex_multiply(a, first, first);
    complex_value factor = j ? first : complex_turned(a, first, 2 * index >= x->length);
    complex_real_products(a, span_from(out, end), complex_from(twiddles, end), &factor, count);
  }
  span_invert_nonzero(a, out, scratch, x->twiddle_count);
}

bool axis_prepare(axis *x) {
  const algebra *a = x->algebra;
  const weighting *w = x->weighting;
  x->bits = ceil_log2(x->length);
  if (!w->on_values || x->reversed || x->tile_bits == x->bits) x->run_bits = 0;
  for (unsigned j = 0; w->on_values && j < x->bits; j++) x->twiddle_count += level_at(x, j).count;
  x->shared_count = is_rank_one(x) ? x->rounds * tile_size(x) : x->twiddle_count * point_elements(w);
  x->shared = span_allocate(a, x->shared_count, w->on_values ? 1 : weighting_degree(w));
  if (!x->shared.at) return false;

  if (w->on_values) x->inverse_length = value_invert(a, value_from_integer(a, x->length));
  if (w->on_values && w->circle) {
    build_circle_twiddles(x);
  } else if (w->on_values) {
    x->inverse_root = value_power(a, w->root, x->length - 1);
    x->inverse_shift = value_invert(a, w->shift);
    build_twiddles(x);
  }
  for (unsigned round = 0; is_rank_one(x) && round < x->rounds; round++) {
    factor_list factors;
    list_factors(x, w->ratio, round, true, &factors);
    span_expand(a, span_from(x->shared, round * tile_size(x)), &a->one, factors.of_bit, x->tile_bits);
  }
  return true;
}

void axis_release(axis *x) { span_release(x->shared, x->shared_count); }

uint64_t axis_tiles(const axis *x) { return divide_up(x->length, tile_size(x)); }

selection axis_select(const axis *x, uint64_t tile) {
  if (x->weighting->on_values && !x->reversed && x->tile_bits < x->bits) {
    uint64_t run = (uint64_t)1 << x->run_bits, runs = tile_size(x) / run;
    return (selection){tile * run, run, runs, x->length / runs};
  }
  uint64_t first = tile * tile_size(x), run = smaller(tile_size(x), x->length - first);
  return (selection){first, run, 1, run};
}

// The shared twiddles leave out the tile's first point.
static void divide_by_first(const axis *x, selection positions, factor_list *factors) {
  const algebra *a = x->algebra;
  value inverse = value_multiply(a, x->inverse_shift, value_power(a, x->inverse_root, index_at(x, positions.first)));
  for (unsigned j = 0; j < x->bits; j++, inverse = value_multiply(a, inverse, inverse)) {
    factors->of_bit[j] = value_multiply(a, factors->of_bit[j], inverse);
  }
}

// A thread's buffer holds a tile for each round, two more, and then these.
static span circle_twiddles_in(const axis *x, span buffer) {
  return span_dense(x->algebra, span_from(buffer, (x->rounds + 2) * tile_size(x)).at, 1);
}

static void fill_for_values(const axis *x, selection positions, factor_list *factors, span buffer, span out) {
  const algebra *a = x->algebra;
  span scratch = span_from(out, tile_size(x));
  span twiddles = x->weighting->circle ? circle_twiddles_in(x, buffer) : x->shared;
  if (!x->weighting->circle) divide_by_first(x, positions, factors);
  value start = value_multiply(a, x->weighting->scale, x->inverse_length);
  span_copy(a, out, span_repeating(&start), (size_t)1 << x->run_bits);
  for (unsigned j = x->bits; j--;) {
    level step = level_at(x, j);
    span parents = span_every(out, step.interval), siblings = span_every(span_from(out, step.sibling), step.interval);
    span_multiply(a, scratch, parents, twiddles, step.count);
    span_multiply(a, scratch, scratch, span_repeating(&factors->of_bit[j]), step.count);
    if (step.sibling) span_subtract(a, siblings, parents, scratch, step.count);
    span_add(a, parents, parents, scratch, step.count);
    twiddles = span_from(twiddles, step.count);
  }
}

static void fill_from_points(const axis *x, selection positions, span buffer) {
  const algebra *a = x->algebra;
  const weighting *w = x->weighting;
  uint64_t size = tile_size(x);
  span of_point = span_from(buffer, x->rounds * size), scratch = span_from(of_point, size);
  span_copy(a, buffer, span_repeating(&(value){.degree = 1}), x->rounds * size);
  for (uint64_t q = 0; q < w->point_count; q++) {
    factor_list factors;
    list_point_factors(x, q, !w->on_values, &factors);
    if (w->on_values) {
      fill_for_values(x, positions, &factors, buffer, of_point);
    } else {
      value first = weight_at(x, &factors, positions.first);
      span_expand(a, of_point, &first, factors.of_bit, x->tile_bits);
    }
    for (unsigned round = 0; round < x->rounds; round++) {
      span sum = span_from(buffer, round * size);
      span_multiply(a, scratch, of_point, span_every(span_from(w->mix, round * w->point_count + q), 0), size);
      span_add(a, sum, sum, scratch, size);
    }
  }
}

static void fill_from_table(const axis *x, selection positions, unsigned round, span out) {
  const weighting *w = x->weighting;
  for (uint64_t i = 0; i < positions.run; i++) {
    uint64_t entry = reverse_bits(positions.first + i, x->bits);
    span_copy(x->algebra, span_from(out, i), span_from(w->table, round * x->length + entry), 1);
  }
}

uint64_t axis_buffer_count(const axis *x) {
  if (is_rank_one(x) || is_table_in_order(x)) return 0;
  return (x->rounds + 2) * tile_size(x) + (x->weighting->circle ? 2 * x->twiddle_count : 0);
}

void axis_fill(const axis *x, selection positions, span buffer) {
  const weighting *w = x->weighting;
  if (w->circle && w->on_values) fill_circle_twiddles(x, positions, circle_twiddles_in(x, buffer));
  if (w->point_count) fill_from_points(x, positions, buffer);
  if (w->point_count || is_rank_one(x) || is_table_in_order(x)) return;
  for (unsigned round = 0; round < x->rounds; round++) {
    span out = span_from(buffer, round * tile_size(x));
    if (w->table.at) {
      fill_from_table(x, positions, round, out);
    } else {
      factor_list factors;
      list_factors(x, w->ratio, round, false, &factors);
      fill_for_values(x, positions, &factors, buffer, out);
    }
  }
}

span axis_weights(const axis *x, selection positions, span buffer, unsigned round, value *common) {
  *common = is_rank_one(x) ? x->weighting->scale : x->algebra->one;
  if (is_rank_one(x) && positions.first) {
    factor_list factors;
    list_factors(x, x->weighting->ratio, round, true, &factors);
    *common = weight_at(x, &factors, positions.first);
  }
  if (is_table_in_order(x)) return span_from(x->weighting->table, round * x->length + positions.first);
  return span_from(is_rank_one(x) ? x->shared : buffer, round * tile_size(x));
}
