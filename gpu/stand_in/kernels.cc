// One module's kernels, compiled for the host.
#include "gpu/kernels/module.cuh"
#include "gpu/stand_in/grid.h"

#define CHECK_SIZE(name, threads, blocks) \
  static_assert(sizeof(name##_arguments) <= 4096, "CUDA limits the size of a kernel's arguments");
KERNELS(CHECK_SIZE)

#define REGISTER(name, threads, blocks)                                                                \
  {QUOTE(KERNEL_SYMBOL(name)),                                                                         \
   [](const void *arguments) { name<F>(*static_cast<const name##_arguments *>(arguments)); }, threads, \
   sizeof(name##_arguments)},
extern "C" const host_kernel PASTE(PASTE(host_kernels_, KERNEL_FAMILY),
                                   PASTE(_, KERNEL_WIDTH))[] = {KERNELS(REGISTER){}};
