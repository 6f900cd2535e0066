#include "fields/circle/circle.h"

#include "support/bits.h"

// Twiddles are made in runs that stay in the cache, and inverted in chains that do not wait for each other.
enum { RUN_BITS = 10, RUN = 1 << RUN_BITS, CHAINS = 8 };

static const circle_point IDENTITY = {1, 0};

// For x below p 2^31.
static uint32_t reduce_product(uint64_t x) {
  uint32_t folded = (uint32_t)(x & CIRCLE_MODULUS) + (uint32_t)(x >> 31);
  return folded < CIRCLE_MODULUS ? folded : folded - CIRCLE_MODULUS;
}

static uint32_t multiply(uint32_t a, uint32_t b) { return reduce_product((uint64_t)a * b); }

// a b + c d
static uint32_t dot(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  return reduce_product((uint64_t)a * b + multiply(c, d));
}

static uint32_t invert(uint32_t a) {
  uint32_t result = 1;
  for (uint32_t exponent = CIRCLE_MODULUS - 2; exponent; exponent >>= 1, a = multiply(a, a)) {
    if (exponent & 1) result = multiply(result, a);
  }
  return result;
}

bool circle_contains(circle_point a) { return dot(a.x, a.x, a.y, a.y) == 1; }

circle_point circle_multiply(circle_point a, circle_point b) {
  return (circle_point){dot(a.x, b.x, CIRCLE_MODULUS - a.y, b.y), dot(a.x, b.y, a.y, b.x)};
}

circle_point circle_power(circle_point a, uint64_t exponent) {
  circle_point result = IDENTITY;
  for (; exponent; exponent >>= 1, a = circle_multiply(a, a)) {
    if (exponent & 1) result = circle_multiply(result, a);
  }
  return result;
}

unsigned circle_log_order(circle_point a) {
  unsigned log_order = 0;
  for (; a.x != 1; a = circle_multiply(a, a)) log_order++;
  return log_order;
}

circle_point circle_generator(unsigned log_order) {
  return circle_power((circle_point){311014874, 1584694829}, 1ULL << (CIRCLE_LOG_ORDER - log_order));
}

circle_domain circle_standard_domain(circle_point generator) {
  return (circle_domain){generator, circle_power(generator, 4), circle_log_order(generator) - 1};
}

circle_point circle_domain_point(const circle_domain *domain, uint64_t index) {
  uint64_t half = larger(1, (1ULL << domain->log_size) / 2);
  circle_point a = circle_multiply(domain->start, circle_power(domain->step, index % half));
  if (index >= half) a.y = reduce_product(CIRCLE_MODULUS - a.y);
  return a;
}

// Montgomery's trick, on at most a run.
static void invert_all(uint32_t *values, uint64_t count) {
  uint32_t before[RUN], chain[CHAINS];
  for (unsigned k = 0; k < CHAINS; k++) chain[k] = 1;
  for (uint64_t i = 0; i < count; i++) {
    before[i] = chain[i % CHAINS];
    chain[i % CHAINS] = multiply(before[i], values[i]);
  }
  for (unsigned k = 0; k < smaller(count, CHAINS); k++) chain[k] = invert(chain[k]);
  for (uint64_t i = count; i--;) {
    uint32_t inverse = chain[i % CHAINS];
    chain[i % CHAINS] = multiply(inverse, values[i]);
    values[i] = multiply(inverse, before[i]);
  }
}

// Blocks [first, end) of one layer. A block's point is the product of its run's and one that its low bits choose.
static void layer_twiddles(const circle_domain *domain, unsigned layer, bool inverse, uint64_t first, uint64_t end,
                           uint32_t *twiddles) {
  bool last = layer + 1 == domain->log_size;
  uint64_t doubling = last ? 1 : 1ULL << (domain->log_size - 2 - layer);
  circle_point start = circle_power(domain->start, doubling), step = circle_power(domain->step, doubling);
  circle_point low[RUN];
  low[0] = IDENTITY;
  for (unsigned bit = 0; bit < smaller(layer, RUN_BITS); bit++) {
    circle_point factor = circle_power(step, 1ULL << (layer - 1 - bit));
    for (unsigned i = 0; i < 1U << bit; i++) low[(1U << bit) + i] = circle_multiply(low[i], factor);
  }
  while (first < end) {
    uint64_t skipped = first % RUN, count = smaller(RUN - skipped, end - first);
    circle_point high = circle_multiply(start, circle_power(step, reverse_bits(first - skipped, layer)));
    uint32_t by_x = last ? high.y : high.x, by_y = last ? high.x : CIRCLE_MODULUS - high.y;
    for (uint64_t i = 0; i < count; i++) twiddles[i] = dot(by_x, low[skipped + i].x, by_y, low[skipped + i].y);
    if (inverse) invert_all(twiddles, count);
    first += count;
    twiddles += count;
  }
}

void circle_twiddles(const circle_domain *domain, bool inverse, uint64_t first, uint64_t count, uint32_t *twiddles) {
  if (!first && count) twiddles[0] = 1;
  for (uint64_t entry = larger(first, 1); entry < first + count;) {
    unsigned layer = floor_log2(entry);
    uint64_t blocks = 1ULL << layer, end = smaller(2 * blocks, first + count);
    layer_twiddles(domain, layer, inverse, entry - blocks, end - blocks, twiddles + (entry - first));
    entry = end;
  }
}
