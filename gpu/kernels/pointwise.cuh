// Arithmetic position by position.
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

  // How many of the thread's first steps have a row.
  template <int Steps>
  DEVICE int rows(const pointwise_arguments &job) const {
    int count = 0;
    repeat<Steps, true>([&](int i) { count += row + i * job.row_step < job.rows; });
    return count;
  }

  DEVICE char *address(const pointwise_arguments &job, const operand &array, uint32_t step) const {
    return array.data + row * array.row_stride + column * array.column_stride +
           step * (job.row_step * array.row_stride);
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
      return algebra.select(algebra.zeros(x), algebra.scalar(POINTWISE_FACTOR(job)), algebra.zero());
    case POINTWISE_RAISE:
      ROLLED for (unsigned i = 0; i < job.squarings; i++) x = algebra.multiply(x, x);
      break;
    default:
      if (job.b.parts) x = algebra.multiply(x, algebra.reduce(b));
      if (job.c.parts) x = algebra.subtract(x, job.divides_c ? algebra.scale(c, {{1}}) : algebra.reduce(c));
  }
  return job.has_factor ? algebra.multiply(x, algebra.scalar(POINTWISE_FACTOR(job))) : x;
}

template <class A>
constexpr int LOADS_AT_ONCE = A::IN_REGISTERS ? POINTWISE_DEPTH(A::PARTS) : 1;

// In bit-reversed order a thread visits its rows so that their indices are consecutive.
template <class A>
DEVICE void scale_by_powers(const A &algebra, const pointwise_arguments &job, const Place &place) {
  using Value = typename A::Value;
  constexpr int DEPTH = LOADS_AT_ONCE<A>;
  uint64_t index = job.reversed ? reversed_index(place.row, job.squarings) : place.row;
  Value power = algebra.scalar(POINTWISE_FACTOR(job)), advance = algebra.scalar(POINTWISE_RATIO(job, A::F::WORDS));
  ROLLED for (unsigned bit = 0; bit < job.squarings; bit++) {
    if (index >> bit & 1) power = algebra.multiply(power, advance);
    advance = algebra.multiply(advance, advance);
  }
  if (job.reversed) advance = algebra.scalar(POINTWISE_RATIO(job, A::F::WORDS));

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

  const int rows = place.rows<DEPTH>(job);
  typename A::Value a[DEPTH], b[DEPTH], c[DEPTH];
  repeat<DEPTH, true>([&](int i) {
    if (i >= rows) return;
    a[i] = algebra.load_raw(job.a, place.address(job, job.a, i));
    if (job.b.parts) b[i] = algebra.load_raw(job.b, place.address(job, job.b, i));
    if (job.c.parts) c[i] = algebra.load_raw(job.c, place.address(job, job.c, i));
  });
  repeat<DEPTH, true>([&](int i) {
    if (i >= rows) return;
    algebra.store(job.out, place.address(job, job.out, i), combine(algebra, job, a[i], b[i], c[i]));
  });
}

ALGEBRA_VARIANTS(pointwise)
KERNEL_VARIANT(pointwise, packed, IS_SMALL<F>, Packed<F>)
KERNEL_VARIANT(pointwise, tower, IS_31_BITS<F>, Tower<F>)
