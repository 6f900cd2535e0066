// Primes below 2^31.
#pragma once

#include "gpu/kernels/prime_field.cuh"

struct Field31 : PrimeField<Field31, 1> {
  using PrimeField::PrimeField;

  DEVICE uint32_t prime() const { return constants.modulus[0]; }

  // From [0, 2p) to [0, p).
  DEVICE uint32_t tighten(uint32_t x) const { return add_then_min(x, constants.negated_modulus, x); }

  // Shoup's product of any x by w, given w 2^32 / p. The result is in [0, 2p).
  DEVICE uint32_t times_known(uint32_t x, uint32_t w, uint32_t quotient) const {
    return x * w + high_product(x, quotient) * constants.negated_modulus;
  }

  // From any bits to [0, 2p).
  DEVICE uint32_t loosely_reduce(uint32_t x) const { return times_known(x, 1, constants.unit_quotient); }

  // Montgomery's product, left in [0, 2p).
  DEVICE uint32_t loosely_multiply(uint32_t a, uint32_t b) const {
    uint64_t product = uint64_t{a} * b;
    uint32_t multiple = static_cast<uint32_t>(product) * constants.negated_inverse;
    return (product + uint64_t{multiple} * prime()) >> 32;
  }

  DEVICE Element reduce(Element x) const { return {tighten(loosely_reduce(x.word[0]))}; }
  DEVICE Element add(Element a, Element b) const { return {tighten(a.word[0] + b.word[0])}; }
  DEVICE Element subtract(Element a, Element b) const {
    uint32_t difference = a.word[0] - b.word[0];
    return {add_then_min(difference, prime(), difference)};
  }
  DEVICE Element multiply(Element a, Element b) const { return {tighten(loosely_multiply(a.word[0], b.word[0]))}; }
};
