// What the stand-in's files share. One lock covers every call.
#ifndef ZKPOLY_GPU_STAND_IN_STATE_H
#define ZKPOLY_GPU_STAND_IN_STATE_H

#include <stddef.h>

#include "gpu/driver.h"
#include "gpu/stand_in/stand_in.h"

// Each of the driver's calls, with the signature that the plugin asks for.
#define DECLARE_CALL(member, symbol, version) __typeof__(*(PFN_##symbol##_v##version)0) stand_in_##member;
DRIVER_CALLS(DECLARE_CALL)
DECLARE_CALL(parameter_info, cuFuncGetParamInfo, 12040) // for tests that look at launches
#undef DECLARE_CALL

struct CUctx_st {
  int ordinal;
  unsigned holds;
};

extern stand_in_settings settings;
extern stand_in_counts counts;

enum {
  MAY_FAIL = 1,   // counted, and subject to fail_call
  IN_CONTEXT = 2, // needs a current context, and a device that is not lost
  UNSAFE = 4      // under stream capture
};

CUresult begin_call(unsigned traits);
void end_call(const CUresult *unused);

// Holds the lock until the function returns.
#define BEGIN(traits)                                                           \
  __attribute__((cleanup(end_call))) const CUresult begun = begin_call(traits); \
  if (begun != CUDA_SUCCESS) return begun

CUcontext current_context(void);
void lose_device(CUresult cause);
// Zeroed, and counted as live.
void *create_object(size_t bytes);
CUresult destroy_object(void *object);
// Fails for a stream of another context than the current one.
CUresult check_stream(CUstream stream);

#endif
