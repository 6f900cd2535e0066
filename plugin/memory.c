#include "plugin/buffer.h"
#include "plugin/descriptor.h"
#include "plugin/entries.h"
#include "plugin/objects.h"

zkpoly_status api_memory_allocate(zkpoly_context *context, uint32_t space, uint64_t bytes, zkpoly_buffer *buffer,
                                  zkpoly_error *error) {
  REQUIRE(buffer);
  *buffer = (zkpoly_buffer){0};
  REQUIRE(context);
  TRY(check_space("buffer", space, error));
  if (bytes > MAX_BUFFER_BYTES) {
    return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "bytes is %" PRIu64 "; the limit is %" PRIu64, bytes, MAX_BUFFER_BYTES);
  }
  backend *owner = context->main;
  void *data = NULL;
  zkpoly_status status = ZKPOLY_OK;
  if (bytes) INSIDE(owner, true, status, owner->call->allocate(owner, space, bytes, &data, error));
  if (status == ZKPOLY_OK) *buffer = (zkpoly_buffer){.data = data, .bytes = bytes, .space = space};
  return status;
}

static zkpoly_status move_and_flush(staging *s, const zkpoly_buffer *to, const zkpoly_buffer *from,
                                    zkpoly_error *error) {
  bool uploads = to->space == ZKPOLY_SPACE_DEVICE;
  transfer whole = {
      uploads ? from->data : to->data, uploads ? to->data : from->data, from->bytes, 1, from->bytes, false};
  TRY(staging_move(s, &whole, uploads, &whole, !uploads, error));
  return staging_flush(s, error);
}

static zkpoly_status copy(const zkpoly_context *context, const zkpoly_buffer *to, const zkpoly_buffer *from, bool waits,
                          void *stream, zkpoly_error *error) {
  backend *owner = context->main;
  TRY(owner->call->check_buffer(owner, "to", to, error));
  TRY(owner->call->check_buffer(owner, "from", from, error));
  // The driver stages pageable memory on one thread, which is slower for anything large.
  bool crosses = to->space == ZKPOLY_SPACE_DEVICE || from->space == ZKPOLY_SPACE_DEVICE;
  if (context->gpu && waits && crosses && from->bytes > context->tune.piece_bytes) {
    TRY(owner->call->stream_synchronize(owner, stream, error));
    TRY(staging_begin(context->staging, error));
    return staging_end(context->staging, move_and_flush(context->staging, to, from, error));
  }
  if (to->data != from->data) {
    copy_region region = {to->data, from->data, from->bytes, 1, from->bytes, from->bytes};
    TRY(owner->call->copy(owner, &region, stream, error));
  }
  return waits ? owner->call->stream_synchronize(owner, stream, error) : ZKPOLY_OK;
}

zkpoly_status api_memory_copy(zkpoly_context *context, const zkpoly_buffer *to, const zkpoly_buffer *from,
                              zkpoly_stream *stream, zkpoly_error *error) {
  REQUIRE(context);
  REQUIRE(to);
  REQUIRE(from);
  void *handle = NULL;
  zkpoly_buffer source;
  zkpoly_buffer target;
  TRY(stream_handle(context, stream, &handle, error));
  TRY(buffer_take("from", from, from->bytes, 1, &source, error));
  TRY(buffer_take("to", to, from->bytes, 1, &target, error));
  if (!source.bytes) return ZKPOLY_OK;
  if (target.data != source.data && buffers_overlap(&target, &source)) {
    return FAIL(error, ZKPOLY_BAD_BUFFER, "to at %p partly overlaps from, %" PRIu64 " bytes at %p", target.data,
                source.bytes, source.data);
  }
  bool waits = source.space == ZKPOLY_SPACE_HOST || target.space == ZKPOLY_SPACE_HOST;
  zkpoly_status status = ZKPOLY_OK;
  INSIDE(context->main, waits, status, copy(context, &target, &source, waits, handle, error));
  return status;
}

void api_memory_free(zkpoly_context *context, zkpoly_buffer *buffer) {
  if (!context || !buffer) return;
  backend *owner = context->main;
  if (buffer->data) DESTROY_INSIDE(owner, owner->call->release(owner, buffer->space, buffer->data));
  *buffer = (zkpoly_buffer){0};
}
