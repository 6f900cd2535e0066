// p = 2^64 - 2^32 + 1, where 2^64 is 2^32 - 1.
#pragma once

#include "gpu/kernels/prime_field.cuh"

struct Goldilocks : PrimeField<Goldilocks, 2> {
  using PrimeField::PrimeField;

  DEVICE Element reduce(Element x) const {
    Carry carry;
    Element less = {{carry.add(x.word[0], ~0u, true), carry.add(x.word[1], 0, false)}};
    return carry.add(0, 0, false) ? less : x;
  }

  // b is at most p. A borrow has added 2^64, which is p too much by 2^32 - 1.
  DEVICE Element subtract(Element a, Element b) const {
    uint32_t borrow;
    Element difference = a.minus(b, borrow);
    return difference - Element{{borrow, 0}};
  }

  DEVICE Element add(Element a, Element b) const { return subtract(a, Element{{1, ~0u}} - b); }

  static DEVICE Words<4> full_product(Element a, Element b) {
    Carry carry;
    uint64_t low = uint64_t{a.word[0]} * b.word[0], cross = uint64_t{a.word[0]} * b.word[1];
    uint32_t middle = cross, upper = cross >> 32;
    carry.multiply_add(middle, upper, a.word[1], b.word[0], true);
    uint32_t top = carry.add(0, 0, false);
    middle = carry.add(middle, low >> 32, true);
    carry.multiply_add(upper, top, a.word[1], b.word[1], false);
    return {{static_cast<uint32_t>(low), middle, upper, top}};
  }

  // 1 / p is 1 + 2^32 modulo 2^64, so the multiple of p that clears the low half needs no multiplier.
  DEVICE Element multiply(Element a, Element b) const {
    const Words<4> product = full_product(a, b);
    Carry carry;
    uint32_t upper = carry.add(product.word[1], product.word[0], true);
    // This cannot wrap: a sum that carried is at most 2^32 - 2.
    uint32_t upper_and_carry = carry.add(upper, 0, false);
    return subtract(Element::from(product.word + 2), Element{{product.word[0], upper}} - Element{{upper_and_carry}});
  }
};
