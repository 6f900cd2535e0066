// What the limits need of the CUDA driver itself: its own start, and a count of launches.
#ifndef ZKPOLY_TOOLS_BENCH_LIMITS_DRIVER_H
#define ZKPOLY_TOOLS_BENCH_LIMITS_DRIVER_H

#include <cudaTypedefs.h>

#include "tools/bench/trial.h"

typedef struct cuda_driver {
  CUstream stream;
  PFN_cuStreamBeginCapture_v10010 begin_capture;
  PFN_cuStreamEndCapture_v10000 end_capture;
  PFN_cuGraphGetNodes_v10000 graph_nodes;
  PFN_cuGraphDestroy_v10000 graph_destroy;
} cuda_driver;

// Starts device 0 and a stream on it, for the rest of the process.
zkpoly_status cuda_start(cuda_driver *cuda, zkpoly_error *error);
// Counts the kernels, fills and copies of one run. The trial must be on the driver's stream.
zkpoly_status count_launches(const cuda_driver *cuda, const trial *t, size_t *count, zkpoly_error *error);

#endif
