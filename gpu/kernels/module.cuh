// One family's kernels for one width. families.bzl sets the KERNEL_ macros, and KERNELS to the family's list.
#pragma once

#include "gpu/kernels/arithmetic.cuh"

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define QUOTE_EXPANDED(text) #text
#define QUOTE(text) QUOTE_EXPANDED(text)

// clang-format off
#include QUOTE(gpu/kernels/PASTE(KERNEL_FAMILY, _list).h)
// clang-format on

#define KERNEL_SYMBOL(name) PASTE(zkpoly_##name##_, KERNEL_WIDTH)

using F = Arithmetic<KERNEL_WORDS, Modulus::KERNEL_MODULUS>::Field;
