// Arithmetic position by position, and batch inversion.
#pragma once

#include "gpu/kernels/algebra.cuh"
#include "gpu/kernels/pointwise.h"

// A thread's first row and its column. A thread with no work starts past the last row.
struct Place {
  uint64_t row, column;

  DEVICE explicit Place(const pointwise_arguments &job) {
    uint64_t item = uint64_t{block_index()} * block_threads() + thread_index();
    uint64_t inner_count = job.columns_adjacent ? job.columns : job.row_step;
    uint64_t outer = item / inner_count, inner = item - outer * inner_count;
    row = job.columns_adjacent ? outer : inner;
    column = job.columns_adjacent ? inner : outer;
    if (row >= job.row_step || column >= job.columns) row = job.rows;
  }
};

// Every operation but POWERS, on values as they were loaded.
template <class A, class Value>
DEVICE Value combine(const A &algebra, const pointwise_arguments &job, const Value &a, const Value &b, const Value &c) {
  Value x = algebra.reduce(a);
  switch (job.operation) {
    case POINTWISE_ADD:
      return algebra.add(x, algebra.reduce(b));
    case POINTWISE_SUBTRACT:
      return algebra.subtract(x, algebra.reduce(b));
    case POINTWISE_IS_ZERO:
      return algebra.if_zero(x, algebra.scalar(job.factor), algebra.zero());
    case POINTWISE_RAISE:
      ROLLED for (unsigned i = 0; i < job.squarings; i++) x = algebra.multiply(x, x);
      break;
    default:
      if (job.b.parts) x = algebra.multiply(x, algebra.reduce(b));
      if (job.c.parts) x = algebra.subtract(x, job.divides_c ? algebra.scale(c, {{1}}) : algebra.reduce(c));
  }
  return job.has_factor ? algebra.multiply(x, algebra.scalar(job.factor)) : x;
}

template <class A>
constexpr int LOADS_AT_ONCE = A::IN_REGISTERS ? POINTWISE_DEPTH(A::PARTS) : 1;

// In bit-reversed order a thread visits its rows so that their indices are consecutive.
template <class A>
DEVICE void scale_by_powers(const A &algebra, const pointwise_arguments &job, const Place &place) {
  using Value = typename A::Value;
  constexpr int DEPTH = LOADS_AT_ONCE<A>;
  uint64_t index = job.reversed ? reversed_index(place.row, job.squarings) : place.row;
  Value power = algebra.scalar(job.factor), advance = algebra.scalar(job.ratio);
  ROLLED for (unsigned bit = 0; bit < job.squarings; bit++) {
    if (index >> bit & 1) power = algebra.multiply(power, advance);
    advance = algebra.multiply(advance, advance);
  }
  if (job.reversed) advance = algebra.scalar(job.ratio);

  ROLLED for (uint32_t first = 0; first < job.steps; first += DEPTH) {
    uint64_t rows[DEPTH];
    Value a[DEPTH];
    repeat<DEPTH, true>([&](int i) {
      uint32_t step = job.reversed ? reversed_index(first + i, job.log_steps) : first + i;
      rows[i] = first + i < job.steps ? place.row + step * job.row_step : job.rows;
      if (job.a.parts && rows[i] < job.rows) a[i] = algebra.load_raw(job.a, A::address(job.a, rows[i], place.column));
    });
    repeat<DEPTH, true>([&](int i) {
      if (rows[i] >= job.rows) return;
      char *to = A::address(job.out, rows[i], place.column);
      algebra.store(job.out, to, job.a.parts ? algebra.multiply(algebra.reduce(a[i]), power) : power);
      power = algebra.multiply(power, advance);
    });
  }
}

template <class A>
DEVICE void pointwise(const pointwise_arguments &job) {
  constexpr int DEPTH = LOADS_AT_ONCE<A>;
  const A algebra(job.field, job.extension);
  const Place place(job);
  if (place.row >= job.rows) return;
  if (job.operation == POINTWISE_POWERS) return scale_by_powers(algebra, job, place);

  typename A::Value a[DEPTH], b[DEPTH], c[DEPTH];
  repeat<DEPTH, true>([&](int i) {
    uint64_t row = place.row + i * job.row_step;
    if (row >= job.rows) return;
    a[i] = algebra.load_raw(job.a, A::address(job.a, row, place.column));
    if (job.b.parts) b[i] = algebra.load_raw(job.b, A::address(job.b, row, place.column));
    if (job.c.parts) c[i] = algebra.load_raw(job.c, A::address(job.c, row, place.column));
  });
  repeat<DEPTH, true>([&](int i) {
    uint64_t row = place.row + i * job.row_step;
    if (row >= job.rows) return;
    algebra.store(job.out, A::address(job.out, row, place.column), combine(algebra, job, a[i], b[i], c[i]));
  });
}

ALGEBRA_VARIANTS(pointwise)
KERNEL_VARIANT(pointwise, packed, IS_SMALL<F>, Packed<F>)

// x^(p - 2), part by part.
template <class A>
DEVICE typename A::Value invert_by_fermat(const A &algebra, typename A::Value x) {
  using Element = typename A::Element;
  constexpr int TOP = A::F::WORDS - 1;
  typename A::Value inverse = algebra.one();
  Element exponent = algebra.f.modulus() - Element{{2}};
  ROLLED while (!algebra.f.is_zero(exponent)) {
    if (exponent.word[0] & 1) inverse = algebra.multiply(inverse, x);
    x = algebra.multiply(x, x);
    repeat<TOP, true>([&](int i) { exponent.word[i] = funnel_left(exponent.word[i], exponent.word[i + 1], 31); });
    exponent.word[TOP] >>= 1;
  }
  return inverse;
}

// The product of an extension element and all its conjugates is in the base field.
template <class A>
DEVICE typename A::Value invert_one(const A &algebra, const typename A::Value &x) {
  if constexpr (A::IS_EXTENSION) {
    typename A::Value conjugate = x, others = algebra.one();
    ROLLED for (unsigned i = 1; i < algebra.extension.degree; i++) {
      conjugate = algebra.frobenius(conjugate);
      others = algebra.multiply(others, conjugate);
    }
    const Single<typename A::F> base(algebra.f.constants, algebra.extension);
    return algebra.scale(others, invert_by_fermat(base, {{algebra.multiply(x, others).part[0]}}).part[0]);
  } else {
    return invert_by_fermat(algebra, x);
  }
}

// Montgomery's trick on values that are not zero: three products each, and one inversion for all.
template <int Count, class A, class Get, class Put, class Invert>
DEVICE void invert_together(const A &algebra, Get get, Put put, Invert invert_product) {
  typename A::Value prefix[Count];
  repeat<Count, A::IN_REGISTERS>([&](int i) { prefix[i] = i ? algebra.multiply(prefix[i - 1], get(i)) : get(i); });
  typename A::Value inverse = invert_product(prefix[Count - 1]);
  repeat<Count, A::IN_REGISTERS>([&](int back) {
    int i = Count - 1 - back;
    typename A::Value result = i ? algebra.multiply(inverse, prefix[i - 1]) : inverse;
    if (i) inverse = algebra.multiply(inverse, get(i));
    put(i, result);
  });
}

// Each thread multiplies its values together, and one warp does the same to the threads' products.
template <class A>
DEVICE void invert(const invert_arguments &job) {
  using Value = typename A::Value;
  constexpr int RUN = INVERT_RUN(A::F::WORDS, A::PARTS == KERNEL_MAX_DEGREE);
  const A algebra(job.field, job.extension);
  const Place place(job);

  auto invert_in_block = [&](const Value &product) {
    Value *products = static_cast<Value *>(shared_memory());
    products[thread_index()] = product;
    block_barrier();
    // Blocks pick different warps, which spreads the long chain over a multiprocessor's schedulers.
    if (thread_index() / 32 == block_index() % RUN) {
      Value *mine = products + thread_index() % 32;
      invert_together<RUN>(
          algebra, [&](int i) { return mine[32 * i]; }, [&](int i, const Value &x) { mine[32 * i] = x; },
          [&](const Value &x) { return algebra.scale(invert_one(algebra, x), A::F::from_words(job.factor.part[0])); });
    }
    block_barrier();
    return products[thread_index()];
  };

  auto row = [&](int i) { return place.row + i * job.row_step; };
  auto load = [&](int i) {
    return row(i) < job.rows ? algebra.load_raw(job.a, A::address(job.a, row(i), place.column)) : algebra.zero();
  };
  // Wide values are loaded again each time, as they would not fit the registers.
  [[maybe_unused]] Value kept[A::IN_REGISTERS ? RUN : 1];
  if constexpr (A::IN_REGISTERS) {
    repeat<RUN, true>([&](int i) { kept[i] = load(i); });
    repeat<RUN, true>([&](int i) { kept[i] = algebra.reduce(kept[i]); });
  }
  auto value = [&](int i) {
    if constexpr (A::IN_REGISTERS) {
      return kept[i];
    } else {
      return algebra.reduce(load(i));
    }
  };
  auto nonzero = [&](int i) {
    const Value x = value(i);
    return algebra.if_zero(x, algebra.one(), x);
  };
  auto store = [&](int i, const Value &inverse) {
    if (row(i) >= job.rows) return;
    const Value x = value(i);
    algebra.store(job.out, A::address(job.out, row(i), place.column), algebra.if_zero(x, x, inverse));
  };
  invert_together<RUN>(algebra, nonzero, store, invert_in_block);
}

ALGEBRA_VARIANTS(invert)
KERNEL_VARIANT(invert, packed, IS_SMALL<F>, Packed<F>)
