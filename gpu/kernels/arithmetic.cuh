// The field types that kernels are compiled for.
#pragma once

#include <type_traits>

#include "gpu/kernels/full_word.cuh"
#include "gpu/kernels/goldilocks.cuh"
#include "gpu/kernels/multiword.cuh"
#include "gpu/kernels/single_word.cuh"

// Whether the element's top bit is spare.
enum class Modulus { Spare, Full, Goldilocks };

template <int N, Modulus Kind>
struct Arithmetic {
  using Field = Multiword<N, Kind == Modulus::Full>;
};
template <Modulus Kind>
struct Arithmetic<1, Kind> {
  using Field = std::conditional_t<Kind == Modulus::Full, FullWord<uint32_t, uint64_t>, Field31>;
};
template <Modulus Kind>
struct Arithmetic<2, Kind> {
  using Field = std::conditional_t<Kind == Modulus::Full, FullWord<uint64_t, unsigned __int128>,
                                   std::conditional_t<Kind == Modulus::Goldilocks, Goldilocks, Field63>>;
};
