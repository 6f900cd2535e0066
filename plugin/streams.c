#include <stdlib.h>

#include "plugin/descriptor.h"
#include "plugin/entries.h"
#include "plugin/objects.h"

zkpoly_status stream_handle(const zkpoly_context *context, const zkpoly_stream *stream, void **handle,
                            zkpoly_error *error) {
  if (stream && stream->context != context) {
    return FAIL(error, ZKPOLY_WRONG_CONTEXT, "stream belongs to another context");
  }
  *handle = stream ? stream->handle : NULL;
  return ZKPOLY_OK;
}

static zkpoly_status make_stream(zkpoly_context *context, bool owned, void *handle, zkpoly_stream **stream,
                                 zkpoly_error *error) {
  REQUIRE(stream);
  *stream = NULL;
  REQUIRE(context);
  zkpoly_stream *created = NULL;
  TRY(allocate_zeroed(sizeof *created, (void **)&created, error));
  backend *owner = context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, true, status,
         owned ? owner->call->stream_create(owner, &handle, error) : owner->call->stream_check(owner, handle, error));
  if (status != ZKPOLY_OK) {
    free(created);
    return status;
  }
  *created = (zkpoly_stream){.context = context, .handle = handle, .owned = owned};
  *stream = created;
  return ZKPOLY_OK;
}

zkpoly_status api_stream_create(zkpoly_context *context, zkpoly_stream **stream, zkpoly_error *error) {
  return make_stream(context, true, NULL, stream, error);
}

zkpoly_status api_stream_wrap(zkpoly_context *context, void *cuda_stream, zkpoly_stream **stream, zkpoly_error *error) {
  return make_stream(context, false, cuda_stream, stream, error);
}

zkpoly_status api_stream_synchronize(zkpoly_context *context, zkpoly_stream *stream, zkpoly_error *error) {
  REQUIRE(context);
  void *handle = NULL;
  TRY(stream_handle(context, stream, &handle, error));
  backend *owner = context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, true, status, owner->call->stream_synchronize(owner, handle, error));
  return status;
}

zkpoly_status api_stream_wait(zkpoly_stream *stream, zkpoly_event *event, zkpoly_error *error) {
  REQUIRE(event);
  void *handle = NULL;
  TRY(stream_handle(event->context, stream, &handle, error));
  backend *owner = event->context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, false, status, owner->call->stream_wait(owner, handle, event->handle, error));
  return status;
}

void api_stream_destroy(zkpoly_stream *stream) {
  if (!stream) return;
  backend *owner = stream->context->main;
  if (stream->owned) DESTROY_INSIDE(owner, owner->call->stream_destroy(owner, stream->handle));
  free(stream);
}

zkpoly_status api_event_create(zkpoly_context *context, zkpoly_event **event, zkpoly_error *error) {
  REQUIRE(event);
  *event = NULL;
  REQUIRE(context);
  zkpoly_event *created = NULL;
  TRY(allocate_zeroed(sizeof *created, (void **)&created, error));
  created->context = context;
  backend *owner = context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, true, status, owner->call->event_create(owner, &created->handle, error));
  if (status == ZKPOLY_OK) {
    *event = created;
  } else {
    free(created);
  }
  return status;
}

zkpoly_status api_event_record(zkpoly_event *event, zkpoly_stream *stream, zkpoly_error *error) {
  REQUIRE(event);
  void *handle = NULL;
  TRY(stream_handle(event->context, stream, &handle, error));
  backend *owner = event->context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, false, status, owner->call->event_record(owner, event->handle, handle, error));
  if (status == ZKPOLY_OK) atomic_store(&event->recorded, true);
  return status;
}

zkpoly_status api_event_synchronize(zkpoly_event *event, zkpoly_error *error) {
  REQUIRE(event);
  backend *owner = event->context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, true, status, owner->call->event_synchronize(owner, event->handle, error));
  return status;
}

zkpoly_status api_event_elapsed(zkpoly_event *start, zkpoly_event *stop, double *milliseconds, zkpoly_error *error) {
  REQUIRE(start);
  REQUIRE(stop);
  REQUIRE(milliseconds);
  if (start->context != stop->context) {
    return FAIL(error, ZKPOLY_WRONG_CONTEXT, "start and stop belong to different contexts");
  }
  if (!atomic_load(&start->recorded)) return FAIL(error, ZKPOLY_BAD_OPTION, "start has never been recorded");
  if (!atomic_load(&stop->recorded)) return FAIL(error, ZKPOLY_BAD_OPTION, "stop has never been recorded");
  TRY(api_event_synchronize(start, error));
  TRY(api_event_synchronize(stop, error));
  backend *owner = start->context->main;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(owner, true, status, owner->call->event_elapsed(owner, start->handle, stop->handle, milliseconds, error));
  return status;
}

void api_event_destroy(zkpoly_event *event) {
  if (!event) return;
  backend *owner = event->context->main;
  DESTROY_INSIDE(owner, owner->call->event_destroy(owner, event->handle));
  free(event);
}
