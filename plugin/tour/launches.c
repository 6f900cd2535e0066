#include "plugin/tour/launches.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/kernels/transform.h"
#include "support/bits.h"

enum { MOST_KERNELS = 512, MOST_FUNCTIONS = 4096, MOST_WORDS = 1024, OTHER_TRAITS = 64 };
enum { TRAITS_A_KERNEL = 2 * MOST_WORDS + OTHER_TRAITS, ALL_TRAITS = MOST_KERNELS * TRAITS_A_KERNEL };

typedef struct kernel {
  char symbol[96];
  size_t argument_bytes;
  bool was_launched;
} kernel;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static driver real;
static PFN_cuFuncGetParamInfo_v12040 parameter_info;
static kernel kernels[MOST_KERNELS];
static struct {
  CUfunction handle;
  kernel *is;
} functions[MOST_FUNCTIONS];
static unsigned kernel_count, function_count;
static bool covered[ALL_TRAITS], has_fused;
static _Thread_local trait_list *collecting;
static const trait_list *last_collector[ALL_TRAITS];

static CUresult load_function(CUfunction *function, CUmodule module, const char *symbol) {
  size_t offset = 0, bytes = 0;
  CUresult result = real.module_function(function, module, symbol);
  if (result == CUDA_SUCCESS) result = parameter_info(*function, 0, &offset, &bytes);
  if (result != CUDA_SUCCESS) return result;
  pthread_mutex_lock(&lock);
  kernel *found = kernels;
  while (found < kernels + kernel_count && strcmp(found->symbol, symbol) != 0) found++;
  kernel_count += found == kernels + kernel_count;
  if (kernel_count == MOST_KERNELS || function_count == MOST_FUNCTIONS || bytes > MOST_WORDS * sizeof(uint32_t))
    abort();
  (void)snprintf(found->symbol, sizeof found->symbol, "%s", symbol);
  found->argument_bytes = bytes;
  functions[function_count].handle = *function;
  functions[function_count++].is = found;
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

static void note(const kernel *launched, unsigned which) {
  const uint32_t trait = (uint32_t)(launched - kernels) * TRAITS_A_KERNEL + which;
  trait_list *list = collecting;
  if (!list || last_collector[trait] == list) return;
  last_collector[trait] = list;
  if (list->count == list->room) {
    list->room = 2 * list->room + 256;
    uint32_t *grown = reallocarray(list->traits, list->room, sizeof *grown);
    if (!grown) abort();
    list->traits = grown;
  }
  list->traits[list->count++] = trait;
}

static CUresult note_launch(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra) {
  (void)extra;
  pthread_mutex_lock(&lock);
  unsigned newest = function_count - 1; // a handle can come back once its module is gone
  while (functions[newest].handle != function) newest--;
  kernel *launched = functions[newest].is;
  launched->was_launched = true;
  has_fused |=
      strcmp(launched->symbol, "zkpoly_transform_31") == 0 && ((const transform_arguments *)parameters[0])->lag;
  note(launched, config->gridDimX > 1);
  note(launched, 2 + ceil_log2(config->blockDimX));
  for (unsigned i = 0; i < config->numAttrs; i++) note(launched, OTHER_TRAITS / 2 + config->attrs[i].id);
  for (unsigned i = 0; i < launched->argument_bytes / sizeof(uint32_t); i++) {
    note(launched, OTHER_TRAITS + 2 * i + (((const uint32_t *)parameters[0])[i] != 0));
  }
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

static CUresult copy_nothing(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  (void)to, (void)from, (void)bytes, (void)stream;
  return CUDA_SUCCESS;
}

static CUresult fill_nothing(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return copy_nothing(to, value, bytes, stream);
}

void watch_launches(gpu_device *device) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  PFN_cuGetProcAddress_v12000 find = (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
  (void)find("cuFuncGetParamInfo", (void **)&parameter_info, 12040, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
  real = device->cuda;
  device->cuda.module_function = load_function;
  device->cuda.launch = note_launch;
  device->cuda.copy = copy_nothing;
  device->cuda.fill = fill_nothing;
}

void collect_traits(trait_list *list) { collecting = list; }

size_t new_traits(const trait_list *list, bool covers) {
  size_t count = 0;
  for (size_t i = 0; i < list->count; i++) {
    count += !covered[list->traits[i]];
    covered[list->traits[i]] |= covers;
  }
  return count;
}

unsigned launched_kernels(void) {
  unsigned count = 0;
  for (unsigned i = 0; i < kernel_count; i++) count += kernels[i].was_launched;
  return count;
}

unsigned report_unreached_kernels(void) {
#define KERNEL_PREFIX(name, threads, blocks) "zkpoly_" #name "_",
#define KERNEL_PREFIXES(family, KERNELS) KERNELS(KERNEL_PREFIX)
  static const char *const prefixes[KERNEL_COUNT] = {KERNEL_FAMILIES(KERNEL_PREFIXES)};
  unsigned count = 0;
  for (unsigned name = 0; name < KERNEL_COUNT; name++) {
    const size_t length = strlen(prefixes[name]);
    bool reached = false;
    for (const kernel *k = kernels; k < kernels + kernel_count; k++) {
      // A width does not start with a small letter, whereas the rest of a longer name does.
      reached |= k->was_launched && strncmp(k->symbol, prefixes[name], length) == 0 && k->symbol[length] < 'a';
    }
    if (!reached) (void)fprintf(stderr, "no stop of the tour launches %s*\n", prefixes[name]);
    count += !reached;
  }
  if (!has_fused) (void)fputs("no stop of the tour runs two passes in one launch\n", stderr);
  return count + !has_fused;
}
