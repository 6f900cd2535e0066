// A stand-in for NVRTC that takes no time. Its image only looks like one, and the driver finds the kernel by its
// symbol.
#include <elf.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
nvrtcResult nvrtcVersion(int *major, int *minor) {
  *major = 99; // so that a cache never gives these images to a real driver
  *minor = 0;
  return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) { return result ? "an error" : "success"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name, int header_count,
                               const char *const *headers, const char *const *header_names) {
  *program = (nvrtcProgram)source;
  return name && header_count && headers && header_names ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_INPUT;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
  *program = NULL;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char *const *options) {
  return program && option_count && options ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_INPUT;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *bytes) {
  *bytes = 1;
  return program ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
  *log = '\0';
  return program ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *bytes) {
  *bytes = sizeof ELFMAG;
  return program ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *image) {
  memcpy(image, ELFMAG, sizeof ELFMAG);
  return program ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_PROGRAM;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
