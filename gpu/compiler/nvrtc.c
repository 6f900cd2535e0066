#include "gpu/compiler/nvrtc.h"

#include <cuda.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/failure.h"

// The kernels are tested with the toolkit's major version, and every driver that this build accepts can load its code.
enum { MAJOR = CUDA_VERSION / 1000 };
enum { MOST_HEADERS = 128, STACK_BYTES = 64 << 20 };

static void *open_library(void) {
  const char *named = secure_getenv("ZKPOLY_NVRTC"), *toolkit = secure_getenv("CUDA_HOME");
  if (named && *named) return dlopen(named, RTLD_NOW | RTLD_LOCAL);
  if (!toolkit || !*toolkit) toolkit = "/usr/local/cuda";
  const char *const folders[][2] = {{"", ""}, {toolkit, "/lib/"}, {toolkit, "/lib64/"}};
  void *library = NULL;
  for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s%slibnvrtc.so.%d", folders[i][0], folders[i][1], MAJOR);
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  }
  return library;
}

zkpoly_status nvrtc_load(nvrtc *compiler, zkpoly_error *error) {
  static const struct {
    const char *symbol;
    size_t offset;
  } calls[] = {
#define CALL_ROW(member, symbol) {#symbol, offsetof(nvrtc, member)},
      NVRTC_CALLS(CALL_ROW)};
  void *library = open_library();
  if (!library) {
    return FAIL(error, ZKPOLY_UNSUPPORTED,
                "on a GPU this modulus needs NVRTC, which was not found: install libnvrtc.so.%d, name it in "
                "ZKPOLY_NVRTC, or use the CPU backend (%s)",
                MAJOR, dlerror());
  }
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    void **slot = (void **)((char *)compiler + calls[i].offset);
    *slot = dlsym(library, calls[i].symbol);
    if (!*slot) return FAIL(error, ZKPOLY_UNSUPPORTED, "the library taken for NVRTC lacks %s", calls[i].symbol);
  }
  int major = 0, minor = 0;
  (void)compiler->get_version(&major, &minor);
  compiler->version = 1000 * major + 10 * minor;
  if (major >= MAJOR) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_UNSUPPORTED, "NVRTC is version %d.%d, and %d.0 is needed", major, minor, MAJOR);
}

typedef struct compilation {
  const nvrtc *compiler;
  const nvrtc_input *input;
  nvrtcProgram program;
  kernel_image image;
  nvrtcResult result;
} compilation;

static nvrtcResult create_program(compilation *c) {
  const char *names[MOST_HEADERS], *texts[MOST_HEADERS];
  int count = 0;
  for (const char *next = c->input->headers; *next && count < MOST_HEADERS; count++) {
    names[count] = next;
    texts[count] = strchr(next, '\0') + 1;
    next = strchr(texts[count], '\0') + 1;
  }
  return c->compiler->create(&c->program, c->input->source, "kernel.cu", count, texts, names);
}

static nvrtcResult compile_program(const compilation *c) {
  char target[32];
  (void)snprintf(target, sizeof target, "--gpu-architecture=sm_%u", c->input->architecture);
  const char *const options[] = {target,
                                 "--std=c++17",
                                 "--device-int128",
                                 "--device-as-default-execution-space",
                                 "--disable-warnings",
                                 "--modify-stack-limit=false",
                                 "--no-cache"};
  return c->compiler->compile(c->program, (int)(sizeof options / sizeof *options), options);
}

static nvrtcResult fetch_image(compilation *c) {
  const nvrtcResult result = c->compiler->image_size(c->program, &c->image.bytes);
  if (result != NVRTC_SUCCESS) return result;
  c->image.data = malloc(c->image.bytes);
  return c->image.data ? c->compiler->image(c->program, c->image.data) : NVRTC_ERROR_OUT_OF_MEMORY;
}

static void *run_compilation(void *argument) {
  compilation *c = argument;
  c->result = create_program(c);
  if (c->result == NVRTC_SUCCESS) c->result = compile_program(c);
  if (c->result == NVRTC_SUCCESS) c->result = fetch_image(c);
  return NULL;
}

// The compiler recurses deeply, and the caller's stack may be small.
static void run_on_large_stack(compilation *c) {
  pthread_attr_t attributes;
  pthread_t thread;
  c->result = NVRTC_ERROR_OUT_OF_MEMORY;
  if (pthread_attr_init(&attributes) != 0) return;
  (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
  if (pthread_create(&thread, &attributes, run_compilation, c) == 0) pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
}

static zkpoly_status explain(const compilation *c, zkpoly_error *error) {
  size_t bytes = 0;
  if (c->program) (void)c->compiler->log_size(c->program, &bytes);
  char *log = calloc(bytes + 1, 1);
  if (log && bytes) (void)c->compiler->log(c->program, log);
  const zkpoly_status status = FAIL(
      error, c->result == NVRTC_ERROR_OUT_OF_MEMORY ? ZKPOLY_OUT_OF_MEMORY : ZKPOLY_SYSTEM_ERROR,
      "NVRTC %d.%d could not compile a kernel for sm_%u: %s: %s", c->compiler->version / 1000,
      c->compiler->version % 1000 / 10, c->input->architecture, c->compiler->error_name(c->result), log ? log : "");
  free(log);
  return status;
}

zkpoly_status nvrtc_compile(const nvrtc *compiler, const nvrtc_input *input, kernel_image *image, zkpoly_error *error) {
  compilation c = {.compiler = compiler, .input = input};
  run_on_large_stack(&c);
  const zkpoly_status status = c.result == NVRTC_SUCCESS ? ZKPOLY_OK : explain(&c, error);
  if (c.program) (void)compiler->destroy(&c.program);
  if (status == ZKPOLY_OK) {
    *image = c.image;
  } else {
    free(c.image.data);
  }
  return status;
}
