// One family's kernels for one width. The build sets KERNEL_FAMILY and KERNEL_WIDTH, and KERNELS to the family's list.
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

using F = PASTE(FieldOfWidth, KERNEL_WIDTH);
