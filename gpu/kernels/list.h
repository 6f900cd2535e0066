// Every kernel, by family. The lists give the kernels' symbols, the host's table and the stand-in driver's registry.
//
// A family's list has rows KERNEL(name, most threads in a block, blocks that should fit a multiprocessor), whose bounds
// may depend on the field F. A kernel is `template <class F> DEVICE void name(const name_arguments &)`, and its list
// includes it. families.bzl says which widths a family is built for.
#ifndef ZKPOLY_GPU_KERNELS_LIST_H
#define ZKPOLY_GPU_KERNELS_LIST_H

#include "gpu/kernels/circle_list.h"
#include "gpu/kernels/matrix_list.h"
#include "gpu/kernels/pointwise_list.h"
#include "gpu/kernels/small_list.h"
#include "gpu/kernels/tensor_list.h"
#include "gpu/kernels/transform_list.h"

#define KERNEL_FAMILIES(FAMILY)        \
  FAMILY(circle, CIRCLE_KERNELS)       \
  FAMILY(matrix, MATRIX_KERNELS)       \
  FAMILY(pointwise, POINTWISE_KERNELS) \
  FAMILY(small, SMALL_KERNELS)         \
  FAMILY(tensor, TENSOR_KERNELS)       \
  FAMILY(transform, TRANSFORM_KERNELS)

#endif
