#include "tools/bench/limits/driver.h"

#include <dlfcn.h>

#include "support/failure.h"

#define TRY_CUDA(call)                                                                                \
  do {                                                                                                \
    CUresult result = (call);                                                                         \
    if (result) return FAIL(error, ZKPOLY_SYSTEM_ERROR, "%s gave CUDA error %d", #call, (int)result); \
  } while (0)

zkpoly_status cuda_start(cuda_driver *cuda, zkpoly_error *error) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) return FAIL(error, ZKPOLY_NO_DRIVER, "no NVIDIA driver is installed: %s", dlerror());
  PFN_cuInit_v2000 init = dlsym(library, "cuInit");
  PFN_cuDevicePrimaryCtxRetain_v7000 retain = dlsym(library, "cuDevicePrimaryCtxRetain");
  PFN_cuCtxSetCurrent_v4000 set_current = dlsym(library, "cuCtxSetCurrent");
  PFN_cuStreamCreate_v2000 create_stream = dlsym(library, "cuStreamCreate");
  *cuda = (cuda_driver){
      .begin_capture = dlsym(library, "cuStreamBeginCapture_v2"),
      .end_capture = dlsym(library, "cuStreamEndCapture"),
      .graph_nodes = dlsym(library, "cuGraphGetNodes"),
      .graph_destroy = dlsym(library, "cuGraphDestroy"),
  };
  // Of these calls, that one is the newest.
  if (!cuda->begin_capture) return FAIL(error, ZKPOLY_NO_DRIVER, "the driver cannot capture a stream");

  CUcontext context = NULL;
  TRY_CUDA(init(0));
  TRY_CUDA(retain(&context, 0));
  TRY_CUDA(set_current(context));
  TRY_CUDA(create_stream(&cuda->stream, CU_STREAM_NON_BLOCKING));
  return ZKPOLY_OK;
}

zkpoly_status count_launches(const cuda_driver *cuda, const trial *t, size_t *count, zkpoly_error *error) {
  CUgraph graph = NULL;
  TRY_CUDA(cuda->begin_capture(cuda->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  zkpoly_status status = trial_run(t, 0, error);
  TRY_CUDA(cuda->end_capture(cuda->stream, &graph));
  TRY_CUDA(cuda->graph_nodes(graph, NULL, count));
  TRY_CUDA(cuda->graph_destroy(graph));
  return status;
}
