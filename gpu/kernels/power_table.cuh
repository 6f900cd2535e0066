// Fills the tables of powers that the transform's twists look up, one entry a thread.
#pragma once

#include "gpu/kernels/arithmetic.cuh"
#include "gpu/kernels/transform.h"

template <class F>
DEVICE typename F::Element table_entry(const F &f, const power_table_arguments &arguments, int which, uint32_t entry) {
  typename F::Element power = which ? f.one() : F::from_words(arguments.scale);
  ROLLED for (uint32_t bit = 0; entry >> bit; bit++) {
    const uint32_t *square = arguments.squares + (arguments.shift[which] + bit) * F::WORDS;
    if (entry >> bit & 1) power = f.multiply(power, F::from_words(square));
  }
  return power;
}

template <class F>
DEVICE void power_table(const power_table_arguments &arguments) {
  const F f(arguments.field);
  const uint32_t number = block_index() * block_threads() + thread_index();
  const int which = number >= arguments.entries[0];
  const uint32_t entry = which ? number - arguments.entries[0] : number;
  if (entry >= arguments.entries[which]) return;

  f.store(static_cast<char *>(arguments.table) + uint64_t{number} * F::BYTES, table_entry(f, arguments, which, entry));
}
