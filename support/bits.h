// Integer helpers.
#ifndef ZKPOLY_SUPPORT_BITS_H
#define ZKPOLY_SUPPORT_BITS_H

#include <stdbool.h>
#include <stdint.h>

static inline bool is_power_of_two(uint64_t x) { return x && !(x & (x - 1)); }
static inline unsigned floor_log2(uint64_t x) { return x ? 63 - (unsigned)__builtin_clzll(x) : 0; }
static inline unsigned ceil_log2(uint64_t x) { return x > 1 ? floor_log2(x - 1) + 1 : 0; }
static inline uint64_t divide_up(uint64_t x, uint64_t unit) { return x / unit + (x % unit != 0); }
static inline uint64_t round_up(uint64_t x, uint64_t unit) { return divide_up(x, unit) * unit; }
static inline uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

// The low `bits` bits of x, in reverse.
static inline uint64_t reverse_bits(uint64_t x, unsigned bits) {
  x = __builtin_bswap64(x);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  return bits ? x >> (64 - bits) : 0;
}

#endif
