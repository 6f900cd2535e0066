// What every width derives from its own add, subtract, reduce and Montgomery product.
#pragma once

#include "gpu/kernels/constants.h"
#include "gpu/kernels/words.cuh"

// Self::multiply(a, b) is a b / R. It takes any bits for a and a reduced b, and its result is reduced.
template <class Self, int N>
struct PrimeField {
  using Element = Words<N>;
  using Sum = ProductSum<N>;
  static constexpr int WORDS = N, BYTES = 4 * N;

  const field_constants &constants;

  DEVICE explicit PrimeField(const field_constants &field) : constants(field) {}
  DEVICE const Self &self() const { return static_cast<const Self &>(*this); }

  static DEVICE Element from_words(const uint32_t *words) { return Element::from(words); }
  DEVICE Element modulus() const { return from_words(constants.modulus); }
  DEVICE Element zero() const { return {}; }
  DEVICE Element one() const { return from_words(constants.radix); }

  DEVICE bool is_zero(const Element &x) const {
    uint32_t any = 0;
    UNROLLED for (int i = 0; i < N; i++) any |= x.word[i];
    return !any;
  }

  DEVICE Element to_montgomery(const Element &x) const {
    return self().multiply(x, from_words(constants.radix_squared));
  }
  DEVICE Element from_montgomery(const Element &x) const { return self().multiply(x, Element{{1}}); }

  DEVICE Element load_raw(const void *address) const { return Element::load(address); }
  DEVICE Element load(const void *address) const { return self().reduce(load_raw(address)); }
  DEVICE void store(void *address, const Element &x) const { x.store(address); }

  // Both factors may be any bits.
  DEVICE void accumulate(Sum &sum, const Element &a, const Element &b) const { sum.add(a, b); }

  // The sum divided by R, as if each product had been a Montgomery one.
  DEVICE Element finish(const Sum &sum) const { return finish(sum.total()); }
  DEVICE Element finish(const Words<2 * N + 1> &total) const {
    Element low = from_montgomery(from_words(total.word)), middle = self().reduce(from_words(total.word + N));
    return self().add(self().add(low, middle), to_montgomery(Element{{total.word[2 * N]}}));
  }
};
