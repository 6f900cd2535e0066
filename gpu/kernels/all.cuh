// Every kernel, for the one width that the build names in KERNEL_WIDTH.
#ifndef ZKPOLY_GPU_KERNELS_ALL_CUH
#define ZKPOLY_GPU_KERNELS_ALL_CUH

#include "gpu/kernels/invert.cuh"
#include "gpu/kernels/list.h"
#include "gpu/kernels/matrix.cuh"
#include "gpu/kernels/pointwise.cuh"
#include "gpu/kernels/power_table.cuh"
#include "gpu/kernels/small_transform.cuh"
#include "gpu/kernels/tensor_transform.cuh"
#include "gpu/kernels/transform.cuh"

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define KERNEL_SYMBOL(name) PASTE(zkpoly_##name##_, KERNEL_WIDTH)

#define FIELD_ALIAS(width, type) using FieldOfWidth##width = type;
KERNEL_WIDTHS(FIELD_ALIAS)
using F = PASTE(FieldOfWidth, KERNEL_WIDTH);

#endif
