// Primes of an even number of words. A full one has its top bit set, so a value below 2p needs one more bit.
#pragma once

#include "gpu/kernels/prime_field.cuh"

// A Montgomery reduction in progress. The value is even + odd 2^32, which keeps every wide multiply-add on an aligned
// pair of registers.
template <int N>
struct Reduction {
  uint32_t even[N + 1] = {}, odd[N + 1] = {};
  Carry carry;
  bool carry_pending = false; // known when compiling, as every loop around this is unrolled

  DEVICE void add_alternate(uint32_t *row, const uint32_t *a, uint32_t b, bool first) {
    UNROLLED for (int i = 0; i < N; i += 2) carry.multiply_add(row[i], row[i + 1], a[i], b, first && i == 0);
    row[N] = carry.add(row[N], 0, false);
  }

  DEVICE void add(const uint32_t *a, uint32_t b) {
    add_alternate(odd, a + 1, b, !carry_pending);
    add_alternate(even, a, b, true);
    carry_pending = false;
  }

  // Divides by 2^32 modulo p. The carry that it leaves weighs as much as odd[0], where the next row starts.
  DEVICE void divide_by_word(const field_constants &field) {
    uint32_t multiple = even[0] * field.negated_inverse[0];
    add(field.modulus, multiple);
    const Reduction old = *this;
    UNROLLED for (int i = 0; i <= N; i++) even[i] = old.odd[i], odd[i] = i + 2 <= N ? old.even[i + 2] : 0;
    even[0] = carry.add(even[0], old.even[1], true);
    carry_pending = true;
  }

  // The low N words, after a division.
  DEVICE Words<N> result() {
    Words<N> x = {{even[0]}};
    UNROLLED for (int i = 1; i < N; i++) x.word[i] = carry.add(even[i], odd[i - 1], false);
    return x;
  }

  // The next word, straight after those.
  DEVICE uint32_t overflow() { return carry.add(even[N], 0, false); }
};

// Copies of a longer product take long to compile, and overflow the instruction cache.
constexpr int MOST_INLINED_WORDS = 12;

template <int N, bool Full = false>
struct Multiword : PrimeField<Multiword<N, Full>, N> {
  using Element = Words<N>;
  using PrimeField<Multiword, N>::PrimeField;

  // From [0, 2p) to [0, p). Only a full prime's values overflow their words.
  DEVICE Element tighten(Element x, uint32_t overflow = 0) const {
    uint32_t borrow;
    Element less = x.minus(this->modulus(), borrow);
    borrow += overflow;
    UNROLLED for (int i = 0; i < N; i++) x.word[i] = borrow ? x.word[i] : less.word[i];
    return x;
  }

  DEVICE bool is_reduced(const Element &x) const {
    uint32_t borrow;
    x.minus(this->modulus(), borrow);
    return borrow;
  }

  // Provers' values are reduced already, so the product hardly ever runs.
  DEVICE Element reduce(const Element &x) const { return is_reduced(x) ? x : multiply(x, this->one()); }

  DEVICE Element add(const Element &a, const Element &b) const {
    if constexpr (!Full) return tighten(a + b);
    uint32_t overflow;
    const Element sum = a.plus(b, overflow);
    return tighten(sum, overflow);
  }

  DEVICE Element subtract(const Element &a, const Element &b) const {
    uint32_t borrow;
    Element difference = a.minus(b, borrow), correction = this->modulus();
    UNROLLED for (int i = 0; i < N; i++) correction.word[i] &= borrow;
    return difference + correction;
  }

  // A product by a known w needs fewer divisions if x is cut into pieces of L words, each with its own multiple of w.
  // piece(k) is w 2^(32 L k) 2^(32 D), for the D divisions made here: N for one piece, else L + 1.
  template <int Pieces, class Piece>
  DEVICE Element times_known(const Element &x, Piece piece) const {
    if constexpr (N <= MOST_INLINED_WORDS) {
      return inlined_times_known<Pieces>(x, piece);
    } else {
      Multiples<Pieces> multiples;
      UNROLLED for (int k = 0; k < Pieces; k++) multiples.piece[k] = piece(k);
      return times_known_by_call(this->constants, x, multiples);
    }
  }

  template <int Pieces>
  struct Multiples {
    Element piece[Pieces];
  };

  template <int Pieces>
  static OUTLINED Element times_known_by_call(const field_constants &field, Element x, Multiples<Pieces> multiples) {
    return Multiword(field).template inlined_times_known<Pieces>(x, [&](int k) { return multiples.piece[k]; });
  }

  template <int Pieces, class Piece>
  DEVICE Element inlined_times_known(const Element &x, Piece piece) const {
    Reduction<N> sum = reduction<Pieces>(x, piece);
    const Element low = sum.result();
    return tighten(low, Full ? sum.overflow() : 0);
  }

  // The same, but only below 2p.
  template <int Pieces, class Piece>
  DEVICE Element loosely_times_known(const Element &x, Piece piece) const {
    static_assert(!Full);
    return reduction<Pieces>(x, piece).result();
  }

  template <int Pieces, class Piece>
  DEVICE Reduction<N> reduction(const Element &x, Piece piece) const {
    constexpr int L = N / Pieces;
    Element multiples[Pieces];
    Reduction<N> sum;
    UNROLLED for (int i = 0; i < L; i++) {
      UNROLLED for (int k = 0; k < Pieces; k++) {
        if (i == 0) multiples[k] = piece(k);
        sum.add(multiples[k].word, x.word[k * L + i]);
      }
      sum.divide_by_word(this->constants);
    }
    if (Pieces > 1) sum.divide_by_word(this->constants); // from below (Pieces + 1) p to below 2p
    return sum;
  }

  DEVICE Element multiply(const Element &a, const Element &b) const {
    return times_known<1>(a, [&](int) { return b; });
  }
};
