// The functions of the ABI's table, which plugin/zkpoly.h describes.
#ifndef ZKPOLY_PLUGIN_ENTRIES_H
#define ZKPOLY_PLUGIN_ENTRIES_H

#include "plugin/zkpoly.h"

zkpoly_status api_device_count(uint32_t *count, zkpoly_error *error);
zkpoly_status api_device_info(int32_t device, zkpoly_device_info *info, zkpoly_error *error);

zkpoly_status api_context_create(const zkpoly_context_desc *desc, zkpoly_context **context, zkpoly_error *error);
zkpoly_status api_context_info(const zkpoly_context *context, zkpoly_context_info *info, zkpoly_error *error);
zkpoly_status api_context_trim(zkpoly_context *context, zkpoly_error *error);
void api_context_destroy(zkpoly_context *context);

zkpoly_status api_field_create(const zkpoly_field_desc *desc, zkpoly_field **created, zkpoly_error *error);
zkpoly_status api_field_info(const zkpoly_field *handle, zkpoly_field_info *info, zkpoly_error *error);
zkpoly_status api_field_root(const zkpoly_field *handle, uint64_t order, void *root, uint64_t bytes,
                             zkpoly_error *error);
void api_field_destroy(zkpoly_field *handle);

zkpoly_status api_stream_create(zkpoly_context *context, zkpoly_stream **stream, zkpoly_error *error);
zkpoly_status api_stream_wrap(zkpoly_context *context, void *cuda_stream, zkpoly_stream **stream, zkpoly_error *error);
zkpoly_status api_stream_synchronize(zkpoly_context *context, zkpoly_stream *stream, zkpoly_error *error);
zkpoly_status api_stream_wait(zkpoly_stream *stream, zkpoly_event *event, zkpoly_error *error);
void api_stream_destroy(zkpoly_stream *stream);

zkpoly_status api_event_create(zkpoly_context *context, zkpoly_event **event, zkpoly_error *error);
zkpoly_status api_event_record(zkpoly_event *event, zkpoly_stream *stream, zkpoly_error *error);
zkpoly_status api_event_synchronize(zkpoly_event *event, zkpoly_error *error);
zkpoly_status api_event_elapsed(zkpoly_event *start, zkpoly_event *stop, double *milliseconds, zkpoly_error *error);
void api_event_destroy(zkpoly_event *event);

zkpoly_status api_memory_allocate(zkpoly_context *context, uint32_t space, uint64_t bytes, zkpoly_buffer *buffer,
                                  zkpoly_error *error);
zkpoly_status api_memory_copy(zkpoly_context *context, const zkpoly_buffer *to, const zkpoly_buffer *from,
                              zkpoly_stream *stream, zkpoly_error *error);
void api_memory_free(zkpoly_context *context, zkpoly_buffer *buffer);

zkpoly_status api_plan_create(zkpoly_context *context, const zkpoly_plan_desc *desc, zkpoly_plan **plan,
                              zkpoly_error *error);
zkpoly_status api_plan_info(const zkpoly_plan *plan, zkpoly_plan_info *info, zkpoly_error *error);
void api_plan_destroy(zkpoly_plan *plan);

zkpoly_status api_execute(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_error *error);

#endif
