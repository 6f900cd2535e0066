// The circle x^2 + y^2 = 1 over Mersenne31, its domains, and the twiddles of the circle FFT. All values are plain and
// below p. The group is written as the product of complex numbers x + iy, and has order 2^31.
#ifndef ZKPOLY_FIELDS_CIRCLE_CIRCLE_H
#define ZKPOLY_FIELDS_CIRCLE_CIRCLE_H

#include <stdbool.h>
#include <stdint.h>

#define CIRCLE_MODULUS 0x7fffffffU
enum { CIRCLE_LOG_ORDER = 31 };

typedef struct circle_point {
  uint32_t x, y;
} circle_point;

// A twin coset of n = 2^log_size points. Index i < n / 2 is start step^i, and index n / 2 + i is its conjugate (x, -y).
// So bit-reversed positions 2b and 2b + 1 hold start step^reverse(b) and its conjugate. It has no padding, and can be
// the key of a table.
typedef struct circle_domain {
  circle_point start; // start^n is not 1
  circle_point step;  // of order n / 2
  uint32_t log_size;
} circle_domain;

bool circle_contains(circle_point a);
circle_point circle_multiply(circle_point a, circle_point b);
circle_point circle_power(circle_point a, uint64_t exponent);
unsigned circle_log_order(circle_point a);
// Plonky3's point of that order.
circle_point circle_generator(unsigned log_order);

// The odd powers of a generator of order 2n: start is the generator, and step its fourth power.
circle_domain circle_standard_domain(circle_point generator);
circle_point circle_domain_point(const circle_domain *domain, uint64_t index);

// Entries [first, first + count) of the domain's n twiddles, or their inverses. Entry 0 is 1, and entry 2^d + b belongs
// to block b of layer d < L = log_size. With P = start step^(b reversed over d bits), it is
//   y of P                    in the last layer, d = L - 1,
//   x of P^(2^(L - 2 - d))    in the others.
// None is 0. Entry 2^d + 2b + 1 is minus entry 2^d + 2b in the last layer. Standard domains whose generators are
// powers of one another by repeated squaring have the same x layers.
void circle_twiddles(const circle_domain *domain, bool inverse, uint64_t first, uint64_t count, uint32_t *twiddles);

#endif
