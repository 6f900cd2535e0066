// The tree takes an index's bits from the lowest. With rows in natural order, the bits within a chunk come first, and
// the walk's nodes are whole chunks. In reversed order they come last, and the nodes are single values.
#include "cpu/lagrange.h"

#include "cpu/runs.h"

static unsigned walk_depth(const lagrange *self) { return self->bits - self->chunk_bits; }
static unsigned lane_bits(const lagrange *self) { return self->chunk_bits - floor_log2(self->vectors); }
static size_t node_vectors(const lagrange *self) { return self->reversed ? 1 : self->vectors; }
static unsigned tabled_bits(const lagrange *self) { return self->reversed ? self->chunk_bits : self->bits; }

lagrange lagrange_of(const algebra *a, unsigned bits, unsigned chunk_bits, unsigned degree, bool reversed) {
  chunk_bits = (unsigned)smaller(chunk_bits, bits);
  return (lagrange){a, bits, chunk_bits, degree, reversed, .vectors = divide_up(1ULL << chunk_bits, a->lanes)};
}

void lagrange_take_tables(lagrange *self, arena *from) {
  self->root.rungs = strip_take(self->algebra, from, self->bits + 1, 1);
  self->inverse_size = strip_take(self->algebra, from, 1, 1);
  self->powers = strip_take(self->algebra, from, tabled_bits(self) * self->vectors + 1, 1);
  self->slots = arena_take(from, self->vectors * sizeof(uint16_t));
}

static strip powers_for(const lagrange *self, unsigned bit) {
  return strip_at(self->algebra, self->powers, bit * self->vectors);
}

void lagrange_fill_tables(lagrange *self, element root) {
  const algebra *a = self->algebra;
  root = element_invert(a->field, root);
  self->root = ladder_build(a, self->root.rungs, strip_spread_base(a, self->inverse_size, &root), self->bits, false);
  element inverse_size = element_invert(a->field, element_from_integer(a->field, 1ULL << self->bits));
  strip_spread_base(a, self->inverse_size, &inverse_size);
  for (unsigned bit = 0; bit < tabled_bits(self); bit++) {
    power_table(a, powers_for(self, bit), ladder_above(a, self->root, self->bits - 1 - bit),
                smaller(divide_up(1ULL << bit, a->lanes), self->vectors));
  }
  for (size_t i = 0; i < self->vectors; i++) self->slots[i] = (uint16_t)reverse_bits(i, floor_log2(self->vectors));
}

uint64_t lagrange_chunk(const lagrange *self, uint64_t turn) {
  return self->reversed ? turn : reverse_bits(turn, walk_depth(self));
}

lagrange_walk lagrange_take_walk(const lagrange *self, arena *from) {
  const algebra *a = self->algebra;
  lagrange_walk walk = {.nodes = strip_take(a, from, (walk_depth(self) + 1) * node_vectors(self) + 1, self->degree)};
  walk.twiddles.partial = strip_take(a, from, self->bits + 1, 1);
  walk.shifts.partial = strip_take(a, from, self->bits + 1, 1);
  walk.term = strip_take(a, from, self->vectors + 1, self->degree);
  walk.rungs = strip_take(a, from, self->chunk_bits + 1, self->degree);
  walk.spilled = arena_take(from, a->element_bytes << self->chunk_bits);
  return walk;
}

// From one value in `weights` to a chunk in natural order. `point` ends with the rung for the chunk's lowest bit.
static strip grow_chunk(const lagrange *self, strip weights, ladder point, strip term) {
  const algebra *a = self->algebra;
  for (unsigned bit = 0; bit < self->chunk_bits; bit++) {
    size_t count = divide_up(1ULL << bit, a->lanes);
    strip_scale(a, term, weights, strip_at(a, point.rungs, point.bits - 1 - bit), count);
    strip_multiply(a, term, term, powers_for(self, bit), count);
    if (bit < a->lane_bits) {
      strip_add(a, weights, term, 1);
    } else {
      strip_split(a, weights, strip_at(a, weights, count), term, count);
    }
  }
  return weights;
}

void lagrange_begin(const lagrange *self, lagrange_walk *walk, ladder point) {
  const algebra *a = self->algebra;
  walk->point = point;
  walk->started = false;
  // A turn's first bits name a node, and give its twiddle.
  ladder from_order_four = {self->root.rungs, self->bits ? self->bits - 1 : 0, true};
  walk->twiddles = walk_begin(a, from_order_four, walk->twiddles.partial, a->one);
  walk->shifts = walk_begin(a, (ladder){self->root.rungs, walk_depth(self), true}, walk->shifts.partial, a->one);
  strip root = strip_widen(a, strip_copy(a, walk->nodes, self->inverse_size, 1), self->degree, 1);
  if (!self->reversed) grow_chunk(self, root, point, walk->term);
}

static strip descend(const lagrange *self, lagrange_walk *walk, uint64_t turn) {
  const algebra *a = self->algebra;
  const size_t count = node_vectors(self);
  const unsigned height = walk_depth(self), first_bit = self->reversed ? 0 : self->chunk_bits;
  unsigned depth = walk->started ? height - (unsigned)__builtin_ctzll(turn) : 0;
  walk->started = true;
  strip node = strip_at(a, walk->nodes, depth * count);
  for (; depth < height; depth++) {
    strip factor = strip_multiply(a, walk->rungs, strip_at(a, walk->point.rungs, self->bits - 1 - first_bit - depth),
                                  walk_to(a, &walk->twiddles, turn >> (height - depth)), 1);
    strip_scale(a, walk->term, node, factor, count);
    if (!self->reversed) strip_multiply(a, walk->term, walk->term, powers_for(self, first_bit + depth), count);
    strip other = strip_at(a, walk->nodes, (depth + 1) * count);
    strip_split(a, node, other, walk->term, count);
    if (turn >> (height - 1 - depth) & 1) node = other;
  }
  return node;
}

static strip reverse_chunk(const lagrange *self, strip x, char *spilled) {
  const algebra *a = self->algebra;
  const size_t bytes = a->element_bytes;
  bundle lanes;
  bundle_clear(&lanes);
  for (unsigned i = 0; i < 1U << lane_bits(self); i++) {
    bundle_append(&lanes, bytes, reverse_bits(i, lane_bits(self)) * self->vectors * bytes, 0, 1);
  }
  tile shape = {.bundles = &lanes, .bundle_count = 1, .rows = self->vectors, .row_stride = bytes, .slots = self->slots};
  for (unsigned k = 0; k < x.degree; k++) {
    a->kernels->store(a->modulus, &shape, strip_part(x, k).data, spilled, false);
    run_load(a, strip_part(x, k), (run){spilled, 1ULL << self->chunk_bits, bytes, 0, 1});
  }
  return strip_reduce(a, x, self->vectors);
}

strip lagrange_weights(const lagrange *self, lagrange_walk *walk, uint64_t turn, strip room) {
  const algebra *a = self->algebra;
  strip node = descend(self, walk, turn);
  if (!self->reversed) return node;
  // The chunk is a coset of a smaller subgroup, so it has that subgroup's weights at a shifted point.
  strip point = strip_multiply(a, walk->term, walk->point.rungs, walk_to(a, &walk->shifts, turn), 1);
  ladder steps = ladder_build(a, walk->rungs, point, self->chunk_bits, false);
  return reverse_chunk(self, grow_chunk(self, strip_copy(a, room, node, 1), steps, walk->term), walk->spilled);
}
