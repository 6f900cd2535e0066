// Every kernel, for the one width that the build names in KERNEL_WIDTH.
#ifndef ZKPOLY_GPU_KERNELS_ALL_CUH
#define ZKPOLY_GPU_KERNELS_ALL_CUH

#include "gpu/kernels/list.h"

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define KERNEL_SYMBOL(name) PASTE(zkpoly_##name##_, KERNEL_WIDTH)

#endif
