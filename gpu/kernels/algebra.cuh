// What a thread can hold as one value: a base element, several that are independent, or an extension element. Kernels
// are written once over these, and each has its own instantiation, so that only the last needs a stack.
#pragma once

#include <type_traits>

#include "gpu/kernels/arithmetic.cuh"
#include "gpu/kernels/operand.h"

// Declares the kernel name_variant as an instance of a template that takes name_arguments.
#define KERNEL_VARIANT(name, variant, applies, ...)                                  \
  using name##_##variant##_arguments = name##_arguments;                             \
  template <class F>                                                                 \
  DEVICE void name##_##variant([[maybe_unused]] const name##_arguments &arguments) { \
    if constexpr (applies) name<__VA_ARGS__>(arguments);                             \
  }

template <class F>
constexpr bool IS_SMALL = F::WORDS < 4;
template <class F>
constexpr bool IS_31_BITS = std::is_same_v<F, Field31>;

template <class F, class Element>
OUTLINED Element multiply_by_call(const field_constants &field, Element a, Element b) {
  return F(field).multiply(a, b);
}

// A call costs little beside a wide product, and one copy of that compiles far faster than dozens.
template <class F>
struct CompactMultiword : PrimeField<CompactMultiword<F>, F::WORDS> {
  using Element = typename F::Element;
  using PrimeField<CompactMultiword, F::WORDS>::PrimeField;

  DEVICE F inlined() const { return F(this->constants); }
  DEVICE Element add(const Element &a, const Element &b) const { return inlined().add(a, b); }
  DEVICE Element subtract(const Element &a, const Element &b) const { return inlined().subtract(a, b); }
  DEVICE Element multiply(const Element &a, const Element &b) const {
    return multiply_by_call<F>(this->constants, a, b);
  }
  DEVICE Element reduce(const Element &x) const { return inlined().is_reduced(x) ? x : multiply(x, this->one()); }
};

template <class F>
struct Compacted {
  using Field = F;
};
template <int N, bool Full>
struct Compacted<Multiword<N, Full>> {
  using Field = CompactMultiword<Multiword<N, Full>>;
};
template <class F>
using Compact = typename Compacted<F>::Field;

// Our own memory is aligned to whole packets, unlike a caller's.
template <int N>
DEVICE Words<N> load_aligned(const Words<N> *address) {
  return Words<N>::template gather<Words<N>::PACKET, Cache::Default>(address, 4 * Words<N>::PACKET);
}

template <int N>
DEVICE void store_aligned(Words<N> *address, const Words<N> &x) {
  x.template scatter<Words<N>::PACKET, Cache::Default>(address, 4 * Words<N>::PACKET);
}

DEVICE uint32_t reversed_index(uint32_t index, unsigned bits) { return bits ? reversed_word(index) >> (32 - bits) : 0; }

template <int Count, bool Unrolled, class Body>
DEVICE void repeat(Body body) {
  if constexpr (Unrolled) {
    UNROLLED for (int i = 0; i < Count; i++) body(i);
  } else {
    ROLLED for (int i = 0; i < Count; i++) body(i);
  }
}

template <class F>
DEVICE typename F::Element product_part(const F &f, const extension_table &table, unsigned k,
                                        const typename F::Element *x, const typename F::Element *y) {
  typename F::Element total = f.zero();
  typename F::Sum sum;
  ROLLED for (unsigned i = table.first_term[k], end = table.first_term[k + 1]; i < end; i++) {
    const extension_term &term = table.terms[i];
    f.accumulate(sum, x[term.left], y[term.right]);
    if (!term.closes) continue;
    typename F::Element group = f.finish(sum);
    total = f.add(total, term.scaled ? f.multiply(group, F::from_words(term.coefficient)) : group);
    sum = {};
  }
  return total;
}

// Montgomery's reduction of a sum below 2p 2^32.
DEVICE Field31::Element divide_by_radix(const Field31 &f, uint64_t sum) {
  uint32_t multiple = -(static_cast<uint32_t>(sum) * f.negated_inverse());
  return f.subtract({{f.tighten(sum >> 32)}}, {{high_product(multiple, f.prime())}});
}

template <class Element, int N>
struct Parts {
  Element part[N];
};

// An ordinary copy would pass through registers, all of it at once.
template <class Element, int N>
struct StackParts {
  Element part[N];

  StackParts() = default;
  DEVICE StackParts(const StackParts &other) { *this = other; }
  DEVICE StackParts &operator=(const StackParts &other) {
    repeat<N, false>([&](int k) { part[k] = other.part[k]; });
    return *this;
  }
};

// N independent base elements. With `Fixed` false there are only `degree` of them, and loops over them are rolled.
template <class Base, int N, bool Fixed = true>
struct Independent {
  using F = Compact<Base>;
  using Element = typename F::Element;
  using Value = std::conditional_t<Fixed, Parts<Element, N>, StackParts<Element, N>>;
  static constexpr int PARTS = N;
  static constexpr bool IN_REGISTERS = Fixed && IS_SMALL<F>, IS_EXTENSION = false;

  const F f;
  const extension_constants &extension;

  DEVICE Independent(const field_constants &field, const extension_constants &constants)
      : f(field), extension(constants) {}

  template <class Body>
  DEVICE void each(Body body) const {
    if constexpr (Fixed) {
      repeat<N, true>(body);
    } else {
      ROLLED for (unsigned k = 0; k < extension.degree; k++) body(k);
    }
  }

  template <class Part>
  DEVICE Value make(Part part) const {
    Value x;
    each([&](unsigned k) { x.part[k] = part(k); });
    return x;
  }

  static DEVICE char *address(const operand &array, uint64_t row, uint64_t column) {
    return array.data + row * array.row_stride + column * array.column_stride;
  }

  // Apart from `reduce`, so that a thread can start all its loads before it waits for one.
  DEVICE Value load_raw(const operand &array, const char *from) const {
    if constexpr (Fixed && N > 1) {
      if (array.packed) {
        Packet<4> packet = load_packet<4>(from);
        return make([&](unsigned k) { return F::from_words(packet.word + k * F::WORDS); });
      }
    }
    return make(
        [&](unsigned k) { return !k || k < array.parts ? f.load_raw(from + k * array.part_stride) : f.zero(); });
  }

  DEVICE void store(const operand &array, char *to, const Value &x) const {
    if constexpr (Fixed && N > 1) {
      if (array.packed) {
        Packet<4> packet;
        repeat<4, true>([&](int i) { packet.word[i] = x.part[i / F::WORDS].word[i % F::WORDS]; });
        return store_packet<4>(to, packet);
      }
    }
    each([&](unsigned k) { f.store(to + k * array.part_stride, x.part[k]); });
  }

  DEVICE Value scalar(const uint32_t *words) const {
    return make([&](unsigned k) { return F::from_words(words + k * F::WORDS); });
  }
  DEVICE Value zero() const {
    return make([&](unsigned) { return f.zero(); });
  }
  DEVICE Value one() const {
    return make([&](unsigned) { return f.one(); });
  }
  DEVICE Value reduce(const Value &x) const {
    return make([&](unsigned k) { return f.reduce(x.part[k]); });
  }
  DEVICE Value add(const Value &x, const Value &y) const {
    return make([&](unsigned k) { return f.add(x.part[k], y.part[k]); });
  }
  DEVICE Value subtract(const Value &x, const Value &y) const {
    return make([&](unsigned k) { return f.subtract(x.part[k], y.part[k]); });
  }
  DEVICE Value scale(const Value &x, const Element &factor) const {
    return make([&](unsigned k) { return f.multiply(x.part[k], factor); });
  }
  DEVICE Value multiply(const Value &x, const Value &y) const {
    return make([&](unsigned k) { return f.multiply(x.part[k], y.part[k]); });
  }
  // A bit for each part, as `select` takes them.
  DEVICE uint32_t zeros(const Value &x) const {
    uint32_t mask = 0;
    each([&](unsigned k) { mask |= f.is_zero(x.part[k]) << k; });
    return mask;
  }
  DEVICE Value select(uint32_t mask, const Value &then, const Value &otherwise) const {
    return make([&](unsigned k) { return mask >> k & 1 ? then.part[k] : otherwise.part[k]; });
  }
};

template <class Base, int N, bool Fixed>
struct Extension : Independent<Base, N, Fixed> {
  using Independent<Base, N, Fixed>::Independent;
  using typename Independent<Base, N, Fixed>::Value;
  static constexpr bool IS_EXTENSION = true;

  DEVICE Value one() const {
    return this->make([&](unsigned k) { return k ? this->f.zero() : this->f.one(); });
  }

  DEVICE uint32_t zeros(const Value &x) const {
    bool zero = true;
    this->each([&](unsigned k) { zero &= this->f.is_zero(x.part[k]); });
    return zero ? (1u << N) - 1 : 0;
  }
};

// Modulo x^N - w, where N elements fill 16 bytes: the quartic and quadratic extensions that provers use most.
template <class F, int N = PACKED_ELEMENTS(F::WORDS)>
struct Binomial : Extension<F, N, true> {
  using Extension<F, N, true>::Extension;
  using typename Extension<F, N, true>::Value;

  DEVICE Value multiply(const Value &x, const Value &y) const {
    const F &f = this->f;
    const Value wrapped = this->scale(y, F::from_words(this->extension.top_power));
    return this->make([&](int k) {
      auto partner = [&](int i) { return i <= k ? y.part[k - i] : wrapped.part[N + k - i]; };
      if constexpr (IS_31_BITS<F>) {
        uint64_t sum = 0;
        repeat<N, true>([&](int i) { sum += uint64_t{x.part[i].word[0]} * partner(i).word[0]; });
        return divide_by_radix(f, sum);
      } else {
        auto sum = f.multiply(x.part[0], partner(0));
        repeat<N - 1, true>([&](int i) { sum = f.add(sum, f.multiply(x.part[i + 1], partner(i + 1))); });
        return sum;
      }
    });
  }
};

// A quartic over 31 bits in the basis 1, i, u, iu, where i^2 is a base element and u^2 lies along 1 and i, as in QM31.
template <class F>
struct Tower : Extension<F, 4, true> {
  using Extension<F, 4, true>::Extension;
  using typename Extension<F, 4, true>::Value;

  DEVICE Value multiply(const Value &x, const Value &y) const {
    const F &f = this->f;
    const Binomial<F, 2> lower(f.constants, this->extension);
    auto times_i = [&](const Value &z) {
      return this->make([&](int k) {
        return k % 2 ? z.part[k - 1] : f.multiply(z.part[k + 1], F::from_words(this->extension.top_power));
      });
    };
    const auto wrapped = lower.multiply(lower.scalar(this->extension.tower_square), {{y.part[2], y.part[3]}});
    const Value times_u = {{wrapped.part[0], wrapped.part[1], y.part[0], y.part[1]}};
    const Value multiples[4] = {y, times_i(y), times_u, times_i(times_u)};
    return this->make([&](int k) {
      uint64_t sum = 0;
      repeat<4, true>([&](int i) { sum += uint64_t{x.part[i].word[0]} * multiples[i].part[k].word[0]; });
      return divide_by_radix(f, sum);
    });
  }
};

template <class F, class Element>
OUTLINED void multiply_by_table(const field_constants &field, const extension_constants &extension, const Element *x,
                                const Element *y, Element *product) {
  ROLLED for (unsigned k = 0; k < extension.degree; k++) product[k] = product_part(F(field), *extension.table, k, x, y);
}

// Any extension.
template <class F>
struct Tabled : Extension<F, KERNEL_MAX_DEGREE, false> {
  using Extension<F, KERNEL_MAX_DEGREE, false>::Extension;
  using typename Extension<F, KERNEL_MAX_DEGREE, false>::Value;

  DEVICE Value multiply(const Value &x, const Value &y) const {
    Value product;
    multiply_by_table<Compact<F>>(this->f.constants, this->extension, x.part, y.part, product.part);
    return product;
  }
};

template <class F>
using Single = Independent<F, 1>;
template <class F>
using Packed = Independent<F, PACKED_ELEMENTS(F::WORDS)>;

// The order of the variants in a family's list follows gpu_algebra.
#define ALGEBRA_VARIANTS(name)                             \
  KERNEL_VARIANT(name, single, true, Single<F>)            \
  KERNEL_VARIANT(name, binomial, IS_SMALL<F>, Binomial<F>) \
  KERNEL_VARIANT(name, tabled, true, Tabled<F>)
