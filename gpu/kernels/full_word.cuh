// Primes that fill a 32-bit or 64-bit word, so that no value can be left unreduced.
#pragma once

#include "gpu/kernels/single_word.cuh"

template <class Word, class Double>
struct FullWord : OneWord<FullWord<Word, Double>, Word> {
  using Base = OneWord<FullWord, Word>;
  using Base::Base, Base::BITS, Base::join, Base::prime, Base::split;
  using typename Base::Element;

  // 2p exceeds the word.
  DEVICE Element reduce(Element x) const { return join(x) < prime() ? x : split(join(x) - prime()); }

  // b is at most p.
  DEVICE Element subtract(Element a, Element b) const {
    return split(join(a) - join(b) + (join(a) < join(b) ? prime() : 0));
  }
  DEVICE Element add(Element a, Element b) const { return subtract(a, split(prime() - join(b))); }

  // Subtracting the multiple of p that has the product's low half, instead of adding its negation, cannot overflow.
  DEVICE Element multiply(Element a, Element b) const {
    const Double product = Double{join(a)} * join(b);
    const Word multiple = static_cast<Word>(product) * -this->negated_inverse();
    return subtract(split(product >> BITS), split(high_product(multiple, prime())));
  }

  // As Multiword's.
  template <int Pieces, class Piece>
  DEVICE Element times_known(Element x, Piece piece) const {
    static_assert(Pieces == 1);
    return multiply(x, piece(0));
  }
};
