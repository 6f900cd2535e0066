#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

#include "support/failure.h"
#include "tools/cli/commands.h"
#include "tools/common/text.h"

static void print_library(const zkpoly_api *api) {
  Dl_info object;
  char *path = dladdr(api, &object) ? realpath(object.dli_fname, NULL) : NULL;
  printf("zkpoly %s, ABI %" PRIu32 ", %s\n", api->release, api->version, path ? path : "");
  free(path);
}

static zkpoly_status print_cpu(const zkpoly_api *api, uint32_t threads, zkpoly_error *error) {
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CPU, .threads = threads};
  zkpoly_context *context = NULL;
  TRY(api->context_create(&desc, &context, error));
  zkpoly_context_info info = {.size = sizeof info};
  zkpoly_status status = api->context_info(context, &info, error);
  api->context_destroy(context);
  if (status == ZKPOLY_OK) printf("cpu      %s, %" PRIu32 " threads\n", info.description, info.threads);
  return status;
}

static void print_devices(const session *host) {
  zkpoly_error reason;
  uint32_t count = 0;
  if (host->api->device_count(&count, &reason) != ZKPOLY_OK) {
    printf("cuda     unusable: %s\n", reason.message);
    return;
  }
  for (int32_t device = 0; device < (int32_t)count; device++) {
    zkpoly_device_info info = {.size = sizeof info};
    printf("cuda %-3" PRId32 " ", device);
    if (host->api->device_info(device, &info, &reason) != ZKPOLY_OK) {
      printf("unusable: %s\n", reason.message);
      continue;
    }
    printf("%s, sm_%" PRIu32 ", %" PRIu32 " multiprocessors, %.1f GiB, driver for CUDA %" PRIu32 ".%" PRIu32 "\n",
           info.name, info.compute_capability, info.multiprocessors, (double)info.memory_bytes / (1 << 30),
           info.driver_version / 1000, info.driver_version % 1000 / 10);
  }
  if (host->info.reason[0]) printf("cuda     unusable: %s\n", host->info.reason);
}

static zkpoly_status print_fields(const zkpoly_api *api, zkpoly_error *error) {
  puts("circle   mersenne31 takes the circle FFT, of up to 2^30 points");
  puts("\nfield       bits  bytes  two-adicity  generator  modulus");
  for (uint32_t index = 0; api->field_name(index); index++) {
    named_field field;
    zkpoly_status status = open_field(api, api->field_name(index), ZKPOLY_FORM_PLAIN, 1, &field, error);
    api->field_destroy(field.handle);
    TRY(status);
    const zkpoly_field_info *info = &field.info;
    printf("%-10s  %4" PRIu32 "  %5" PRIu32 "  %11" PRIu32 "  %9s  %s\n", info->name, info->bits, info->element_bytes,
           info->two_adicity, format_hex(info->generator, info->element_bytes).digits,
           format_hex(info->modulus, info->element_bytes).digits);
  }
  return ZKPOLY_OK;
}

zkpoly_status command_info(const session *host, zkpoly_error *error) {
  print_library(host->api);
  printf("\nbackend  %s\n", backend_names[host->info.backend]);
  TRY(print_cpu(host->api, host->info.threads, error));
  print_devices(host);
  return print_fields(host->api, error);
}
