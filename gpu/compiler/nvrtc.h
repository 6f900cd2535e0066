// NVIDIA's run-time compiler, which is loaded only for a modulus that needs it.
#ifndef ZKPOLY_GPU_COMPILER_NVRTC_H
#define ZKPOLY_GPU_COMPILER_NVRTC_H

#include <nvrtc.h>

#include "gpu/compiler/cache.h"
#include "plugin/zkpoly.h"

#define NVRTC_CALLS(CALL)                \
  CALL(get_version, nvrtcVersion)        \
  CALL(error_name, nvrtcGetErrorString)  \
  CALL(create, nvrtcCreateProgram)       \
  CALL(destroy, nvrtcDestroyProgram)     \
  CALL(compile, nvrtcCompileProgram)     \
  CALL(log_size, nvrtcGetProgramLogSize) \
  CALL(log, nvrtcGetProgramLog)          \
  CALL(image_size, nvrtcGetCUBINSize)    \
  CALL(image, nvrtcGetCUBIN)

typedef struct nvrtc {
  int version;                                                   // 13000 for 13.0
#define NVRTC_MEMBER(member, symbol) __typeof__(symbol) *member; // NOLINT(bugprone-macro-parentheses)
  NVRTC_CALLS(NVRTC_MEMBER)
#undef NVRTC_MEMBER
} nvrtc;

// It is never unloaded, since the host may be using it too.
zkpoly_status nvrtc_load(nvrtc *compiler, zkpoly_error *error);

typedef struct nvrtc_input {
  const char *source;
  const char *headers;   // each one's name and then its text, up to an empty name
  unsigned architecture; // 90 for sm_90
} nvrtc_input;

zkpoly_status nvrtc_compile(const nvrtc *compiler, const nvrtc_input *input, kernel_image *image, zkpoly_error *error);

#endif
