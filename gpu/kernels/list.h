// The one list of kernels. It gives their symbols, the host's table and the stand-in driver's registry.
#ifndef ZKPOLY_GPU_KERNELS_LIST_H
#define ZKPOLY_GPU_KERNELS_LIST_H

// KERNEL(name, most threads in a block, blocks that should fit a multiprocessor). The bounds may depend on the field F.
// A kernel is `template <class F> DEVICE void name(const name_arguments &)`, and all.cuh includes it.
#define KERNELS(KERNEL)

// WIDTH(field_width's suffix, F). Every kernel is compiled for each, as the symbol zkpoly_<name>_<suffix>.
#define KERNEL_WIDTHS(WIDTH)    \
  WIDTH(31, Field31)            \
  WIDTH(GOLDILOCKS, Goldilocks) \
  WIDTH(64, Multiword<2>)       \
  WIDTH(256, Multiword<8>)      \
  WIDTH(384, Multiword<12>)

#endif
