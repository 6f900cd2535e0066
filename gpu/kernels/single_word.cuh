// Primes that fit a 32-bit or 64-bit word with a bit to spare.
#pragma once

#include "gpu/kernels/prime_field.cuh"

// An element as one machine word.
template <class Self, class Word>
struct OneWord : PrimeField<Self, sizeof(Word) / 4> {
  static constexpr int BITS = 8 * sizeof(Word);
  using Element = Words<BITS / 32>;
  using PrimeField<Self, BITS / 32>::PrimeField;

  static DEVICE Word join(Element x) {
    if constexpr (BITS == 64) return Word{x.word[1]} << 32 | x.word[0];
    return x.word[0];
  }
  static DEVICE Element split(Word x) {
    Element parts;
    UNROLLED for (int i = 0; i < BITS / 32; i++) parts.word[i] = x >> 32 * i;
    return parts;
  }

  DEVICE Word prime() const { return join(this->modulus()); }
  DEVICE Word negated_prime() const { return join(Element::from(this->constants.negated_modulus)); }
  DEVICE Word negated_inverse() const { return join(Element::from(this->constants.negated_inverse)); }
  DEVICE Word unit_quotient() const { return join(Element::from(this->constants.unit_quotient)); }
};

template <class Word, class Double>
struct SingleWord : OneWord<SingleWord<Word, Double>, Word> {
  using Base = OneWord<SingleWord, Word>;
  using Base::Base, Base::BITS, Base::join, Base::split;
  using Base::negated_inverse, Base::negated_prime, Base::prime, Base::unit_quotient;
  using typename Base::Element;

  // From [0, 2p) to [0, p).
  DEVICE Word tighten(Word x) const { return add_then_min(x, negated_prime(), x); }

  // Shoup's product of any x by w, given w R / p. The result is in [0, 2p).
  DEVICE Word times_known(Word x, Word w, Word quotient) const {
    return x * w + high_product(x, quotient) * negated_prime();
  }

  // From any bits to [0, 2p).
  DEVICE Word loosely_reduce(Word x) const { return times_known(x, 1, unit_quotient()); }

  // Montgomery's product, left in [0, 2p).
  DEVICE Word loosely_multiply(Word a, Word b) const {
    Double product = Double{a} * b;
    Word multiple = static_cast<Word>(product) * negated_inverse();
    return (product + Double{multiple} * prime()) >> BITS;
  }

  DEVICE Element reduce(Element x) const { return split(tighten(loosely_reduce(join(x)))); }
  DEVICE Element add(Element a, Element b) const { return split(tighten(join(a) + join(b))); }
  DEVICE Element subtract(Element a, Element b) const {
    Word difference = join(a) - join(b);
    return split(add_then_min(difference, prime(), difference));
  }
  DEVICE Element multiply(Element a, Element b) const { return split(tighten(loosely_multiply(join(a), join(b)))); }
};

using Field31 = SingleWord<uint32_t, uint64_t>;
using Field63 = SingleWord<uint64_t, unsigned __int128>;
