// Batch inversion by Montgomery's trick, on three levels: a value's parts, a thread's values, a block's threads.
#pragma once

#include "gpu/kernels/pointwise.cuh"

// The norm of x has half as many parts, and is x times a cofactor that is cheap to find. So 1 / x follows from the
// norm's inverse. Independent parts multiply in pairs; modulo x^N - w, the cofactor is the image under x -> -x,
// and in a tower that under u -> -u.
template <class A>
struct Halving {
  using F = typename A::F;
  using Value = typename A::Value;
  static constexpr int N = A::PARTS;
  using Half = std::conditional_t<A::IS_EXTENSION && (N > 2), Binomial<F, N / 2>, Independent<F, N / 2>>;
  // The bit of a part's index that says whether the cofactor negates it.
  static constexpr int NEGATED = std::is_same_v<A, Tower<F>> ? 2 : 1;

  const A algebra;
  const Half half{algebra.f.constants, algebra.extension};

  DEVICE Value cofactor(const Value &x) const {
    const F &f = algebra.f;
    return algebra.make([&](int k) {
      if constexpr (A::IS_EXTENSION) return k & NEGATED ? f.subtract(f.zero(), x.part[k]) : x.part[k];
      return x.part[k ^ 1];
    });
  }

  DEVICE typename Half::Value norm(const Value &x) const {
    const Value product = algebra.multiply(x, cofactor(x));
    return half.make([&](int k) { return product.part[2 * k / NEGATED]; });
  }

  DEVICE Value inverse(const Value &x, const typename Half::Value &norm_inverse) const {
    if constexpr (N == 2) return algebra.scale(cofactor(x), norm_inverse.part[0]);
    return algebra.multiply(cofactor(x), algebra.make([&](int k) {
      return A::IS_EXTENSION && k & NEGATED ? algebra.f.zero() : norm_inverse.part[NEGATED == 1 ? k / 2 : k % 2];
    }));
  }
};

// Values in registers halve down to one base element. The others join the batch whole.
template <class A>
constexpr bool HALVES = A::IN_REGISTERS && A::PARTS > 1;

template <class A>
DEVICE auto batch_member(const A &algebra, const typename A::Value &x) {
  if constexpr (HALVES<A>) {
    const Halving<A> halving{algebra};
    return batch_member(halving.half, halving.norm(x));
  } else {
    return x;
  }
}

template <class A, class Member>
DEVICE typename A::Value inverse_from_member(const A &algebra, const typename A::Value &x, const Member &inverse) {
  if constexpr (HALVES<A>) {
    const Halving<A> halving{algebra};
    return halving.inverse(x, inverse_from_member(halving.half, halving.norm(x), inverse));
  } else {
    return inverse;
  }
}

// x^(p - 2).
template <class F, class Element>
DEVICE Element invert_by_fermat(const F &f, Element x) {
  constexpr int TOP = F::WORDS - 1;
  Element inverse = f.one(), exponent = f.modulus() - Element{{2}};
  ROLLED while (!f.is_zero(exponent)) {
    // A small field's product is worth making in vain, since it then overlaps with the squaring.
    if (IS_SMALL<F> || exponent.word[0] & 1) inverse = f.multiply(inverse, exponent.word[0] & 1 ? x : f.one());
    x = f.multiply(x, x);
    repeat<TOP, true>([&](int i) { exponent.word[i] = funnel_left(exponent.word[i], exponent.word[i + 1], 31); });
    exponent.word[TOP] >>= 1;
  }
  return inverse;
}

// x^p.
template <class A>
DEVICE typename A::Value frobenius(const A &algebra, const typename A::Value &x) {
  const auto &f = algebra.f;
  return algebra.make([&](unsigned k) {
    auto total = f.zero();
    algebra.each([&](unsigned i) {
      total = f.add(total, f.multiply(x.part[i], f.from_words(algebra.extension.table->frobenius[i][k])));
    });
    return total;
  });
}

// factor / x. The product of an extension element and all its conjugates is in the base field.
template <class A>
DEVICE typename A::Value divide_one(const A &algebra, const typename A::Element &factor, const typename A::Value &x) {
  auto divide = [&](const auto &base) { return algebra.f.multiply(invert_by_fermat(algebra.f, base), factor); };
  if constexpr (A::IS_EXTENSION) {
    typename A::Value conjugate = x, others = algebra.one();
    ROLLED for (unsigned i = 1; i < algebra.extension.degree; i++) {
      conjugate = frobenius(algebra, conjugate);
      others = algebra.multiply(others, conjugate);
    }
    return algebra.scale(others, divide(algebra.multiply(x, others).part[0]));
  } else {
    return {{divide(x.part[0])}};
  }
}

// Values that are not zero cost three products each, given the inverse of the product of them all.
template <class A, int Count>
struct Batch {
  using Value = typename A::Value;
  Value prefix[Count];

  template <class Get>
  DEVICE const Value &multiply_all(const A &algebra, Get get) {
    repeat<Count, A::IN_REGISTERS>([&](int i) { prefix[i] = i ? algebra.multiply(prefix[i - 1], get(i)) : get(i); });
    return prefix[Count - 1];
  }

  template <class Get, class Put>
  DEVICE void invert_each(const A &algebra, Value inverse, Get get, Put put) const {
    repeat<Count, A::IN_REGISTERS>([&](int back) {
      int i = Count - 1 - back;
      const Value result = i ? algebra.multiply(inverse, prefix[i - 1]) : inverse;
      if (i) inverse = algebra.multiply(inverse, get(i));
      put(i, result);
    });
  }
};

// One warp inverts the products of all the block's threads. Each of its lanes is left with one product to invert, and
// does so itself, or writes it to `b` for another launch, or reads the answer from `c`.
template <int Run, class A>
DEVICE void invert_threads_products(const A &algebra, const invert_arguments &job, typename A::Value *products) {
  using Value = typename A::Value;
  const unsigned lane = thread_index() % 32;
  const uint64_t row = uint64_t{block_index()} * 32 + lane;
  auto get = [&](int i) { return products[32 * i + lane]; };
  Batch<A, Run> batch;
  const Value &product = batch.multiply_all(algebra, get);
  if (!IS_SMALL<typename A::F> && job.b.parts) return algebra.store(job.b, A::address(job.b, row, 0), product);
  const Value inverse = !IS_SMALL<typename A::F> && job.c.parts
                            ? algebra.load_raw(job.c, A::address(job.c, row, 0))
                            : divide_one(algebra, A::F::from_words(POINTWISE_FACTOR(job)), product);
  batch.invert_each(algebra, inverse, get, [&](int i, const Value &x) { products[32 * i + lane] = x; });
}

template <class A>
DEVICE void invert(const invert_arguments &job) {
  using Value = typename A::Value;
  using Members = std::conditional_t<HALVES<A>, Single<typename A::F>, A>;
  constexpr int RUN = INVERT_RUN(A::F::WORDS, A::PARTS == KERNEL_MAX_DEGREE);
  const A algebra(job.field, job.extension);
  const Members members(job.field, job.extension);
  const Place place(job);

  // Zeros, and rows past the end, take part as ones.
  using Mask = std::conditional_t<(RUN * A::PARTS > 32), uint64_t, uint32_t>;
  Mask zeros = 0;
  const int rows = place.rows<RUN>(job);
  auto load = [&](int i) { return i < rows ? algebra.load_raw(job.a, place.address(job, job.a, i)) : algebra.zero(); };
  auto nonzero = [&](int i, const Value &raw) {
    const Value x = algebra.reduce(raw);
    const uint32_t mask = algebra.zeros(x);
    zeros |= Mask{mask} << i * A::PARTS;
    return algebra.select(mask, algebra.one(), x);
  };
  // Wide values are loaded again each time, as they would not fit the registers.
  [[maybe_unused]] Value kept[A::IN_REGISTERS ? RUN : 1];
  if constexpr (A::IN_REGISTERS) {
    repeat<RUN, true>([&](int i) { kept[i] = load(i); });
    repeat<RUN, true>([&](int i) { kept[i] = nonzero(i, kept[i]); });
  }
  auto member = [&](int i) {
    if constexpr (A::IN_REGISTERS) {
      return batch_member(algebra, kept[i]);
    } else {
      return nonzero(i, load(i));
    }
  };

  auto *products = static_cast<typename Members::Value *>(shared_memory());
  Batch<Members, RUN> batch;
  products[thread_index()] = batch.multiply_all(members, member);
  block_barrier();
  // Blocks pick different warps, which spreads the long chain over a multiprocessor's schedulers.
  if (thread_index() / 32 == block_index() % RUN) invert_threads_products<RUN>(members, job, products);
  if (job.b.parts) return;
  block_barrier();

  batch.invert_each(members, products[thread_index()], member, [&](int i, const typename Members::Value &inverse) {
    if (i >= rows) return;
    auto store = [&](const Value &x) {
      algebra.store(job.out, place.address(job, job.out, i), algebra.select(zeros >> i * A::PARTS, algebra.zero(), x));
    };
    if constexpr (HALVES<A>) {
      store(inverse_from_member(algebra, kept[i], inverse));
    } else {
      store(inverse);
    }
  });
}

ALGEBRA_VARIANTS(invert)
KERNEL_VARIANT(invert, packed, IS_SMALL<F>, Packed<F>)
KERNEL_VARIANT(invert, tower, IS_31_BITS<F>, Tower<F>)
