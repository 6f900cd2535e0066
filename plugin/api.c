#include <stddef.h>

#include "fields/field.h"
#include "plugin/entries.h"
#include "plugin/verify/verify.h"

static const char *status_name(zkpoly_status status) {
  static const char *const names[] = {
      [ZKPOLY_OK] = "ZKPOLY_OK",
      [ZKPOLY_NULL_ARGUMENT] = "ZKPOLY_NULL_ARGUMENT",
      [ZKPOLY_BAD_OPTION] = "ZKPOLY_BAD_OPTION",
      [ZKPOLY_BAD_SIZE] = "ZKPOLY_BAD_SIZE",
      [ZKPOLY_BAD_FIELD] = "ZKPOLY_BAD_FIELD",
      [ZKPOLY_BAD_SCALAR] = "ZKPOLY_BAD_SCALAR",
      [ZKPOLY_BAD_BUFFER] = "ZKPOLY_BAD_BUFFER",
      [ZKPOLY_BAD_INDEX] = "ZKPOLY_BAD_INDEX",
      [ZKPOLY_WRONG_CONTEXT] = "ZKPOLY_WRONG_CONTEXT",
      [ZKPOLY_UNSUPPORTED] = "ZKPOLY_UNSUPPORTED",
      [ZKPOLY_NO_DRIVER] = "ZKPOLY_NO_DRIVER",
      [ZKPOLY_NO_DEVICE] = "ZKPOLY_NO_DEVICE",
      [ZKPOLY_OUT_OF_MEMORY] = "ZKPOLY_OUT_OF_MEMORY",
      [ZKPOLY_DEVICE_LOST] = "ZKPOLY_DEVICE_LOST",
      [ZKPOLY_SYSTEM_ERROR] = "ZKPOLY_SYSTEM_ERROR",
      [ZKPOLY_VERIFY_FAILED] = "ZKPOLY_VERIFY_FAILED",
  };
  return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

static const zkpoly_api api = {
    .size = sizeof(zkpoly_api),
    .version = ZKPOLY_API_VERSION,
    .release = "0.1.0",
    .status_name = status_name,
    .device_count = api_device_count,
    .device_info = api_device_info,
    .context_create = api_context_create,
    .context_info = api_context_info,
    .context_trim = api_context_trim,
    .context_destroy = api_context_destroy,
    .field_name = field_builtin_name,
    .field_create = api_field_create,
    .field_info = api_field_info,
    .field_root = api_field_root,
    .field_destroy = api_field_destroy,
    .stream_create = api_stream_create,
    .stream_wrap = api_stream_wrap,
    .stream_synchronize = api_stream_synchronize,
    .stream_wait = api_stream_wait,
    .stream_destroy = api_stream_destroy,
    .event_create = api_event_create,
    .event_record = api_event_record,
    .event_synchronize = api_event_synchronize,
    .event_elapsed = api_event_elapsed,
    .event_destroy = api_event_destroy,
    .memory_allocate = api_memory_allocate,
    .memory_copy = api_memory_copy,
    .memory_free = api_memory_free,
    .plan_create = api_plan_create,
    .plan_info = api_plan_info,
    .plan_destroy = api_plan_destroy,
    .execute = api_execute,
    .verify_input = verify_input,
    .verify_output = verify_output,
    .digest_destroy = digest_destroy,
};

__attribute__((visibility("default"))) const zkpoly_api *zkpoly_get_api(uint32_t version) {
  return version >= 1 && version <= ZKPOLY_API_VERSION ? &api : NULL;
}
