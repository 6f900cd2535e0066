// Compiles one kernel for one size of element, from the sources that the library carries. The modulus is an argument of
// the kernel, so one image serves every prime of that size.
#ifndef ZKPOLY_GPU_COMPILER_COMPILER_H
#define ZKPOLY_GPU_COMPILER_COMPILER_H

#include "gpu/compiler/cache.h"
#include "gpu/kernels/list.h"
#include "plugin/zkpoly.h"

typedef struct kernel_request {
  gpu_kernel_name name;
  unsigned words;
  bool full;             // the modulus has no spare top bit
  unsigned architecture; // 90 for sm_90
} kernel_request;

// What follows the kernel's name in its symbol.
typedef struct kernel_suffix {
  char text[24];
} kernel_suffix;

kernel_suffix compiled_suffix(const kernel_request *request);

// Takes the image from the cache if it is there.
zkpoly_status compile_kernel(const kernel_request *request, kernel_image *image, zkpoly_error *error);

#endif
