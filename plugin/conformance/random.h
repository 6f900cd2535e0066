// Seeded choices, so that a failing case can be run again.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_RANDOM_H
#define ZKPOLY_PLUGIN_CONFORMANCE_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
  uint64_t state;
} dice;

// SplitMix64.
static inline uint64_t roll_word(dice *d) {
  uint64_t z = d->state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static inline dice dice_for(uint64_t seed, uint64_t index) {
  return (dice){roll_word(&(dice){seed}) ^ roll_word(&(dice){~index})};
}
static inline uint64_t roll(dice *d, uint64_t bound) { return (uint64_t)((__uint128_t)roll_word(d) * bound >> 64); }
static inline bool one_in(dice *d, uint64_t count) { return roll(d, count) == 0; }

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define PICK(d, ...) \
  (((const uint64_t[]){__VA_ARGS__})[roll(d, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))])

#endif
