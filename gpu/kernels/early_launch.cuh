// For kernels that take GPU_LAUNCH_EARLY. Only a family that families.bzl builds from Hopper's PTX can include this.
#pragma once

#include "gpu/kernels/platform.cuh"

#if __CUDA_ARCH__ >= 900
DEVICE void allow_next_launch() { asm volatile("griddepcontrol.launch_dependents;"); }
// Until this returns, the launch before may still be reading and writing.
DEVICE void await_previous_launch() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
#else
DEVICE void allow_next_launch() {}
DEVICE void await_previous_launch() {}
#endif
