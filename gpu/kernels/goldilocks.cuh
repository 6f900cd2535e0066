// p = 2^64 - 2^32 + 1, where 2^64 is 2^32 - 1.
#pragma once

#include "gpu/kernels/prime_field.cuh"

struct Goldilocks : PrimeField<Goldilocks, 2> {
  using PrimeField::PrimeField;

  DEVICE Element reduce(Element x) const {
    bool over = x.word[1] == ~0u && x.word[0];
    return over ? Element{{x.word[0] - 1, 0}} : x;
  }

  // b is at most p. A borrow has added 2^64, which is p too much by 2^32 - 1.
  DEVICE Element subtract(Element a, Element b) const {
    uint32_t borrow;
    Element difference = a.minus(b, borrow);
    return difference - Element{{borrow, 0}};
  }

  DEVICE Element add(Element a, Element b) const { return subtract(a, Element{{1, ~0u}} - b); }

  // 1 / p is 1 + 2^32 modulo 2^64, so the multiple of p that clears the low half needs no multiplier.
  DEVICE Element multiply(Element a, Element b) const {
    auto whole = [](Element x) { return uint64_t{x.word[1]} << 32 | x.word[0]; };
    unsigned __int128 product = static_cast<unsigned __int128>(whole(a)) * whole(b);
    auto word = [&](int i) { return static_cast<uint32_t>(product >> 32 * i); };
    Carry carry;
    uint32_t upper = carry.add(word(1), word(0), true), overflow = carry.add(0, 0, false);
    // upper + overflow cannot wrap: a sum that carried is at most 2^32 - 2.
    Element excess = Element{{word(0), upper}} - Element{{upper + overflow, 0}};
    return subtract(Element{{word(2), word(3)}}, excess);
  }
};
