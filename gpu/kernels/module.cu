// The entry points of one module.
#include "gpu/kernels/module.cuh"

#define ENTRY_POINT(name, threads, blocks)                                      \
  extern "C" __global__ void __launch_bounds__(threads, blocks)                 \
      KERNEL_SYMBOL(name)(const __grid_constant__ name##_arguments arguments) { \
    name<F>(arguments);                                                         \
  }
KERNELS(ENTRY_POINT)
