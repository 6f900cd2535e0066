#include "gpu/streams.h"

#include "gpu/device.h"
#include "support/failure.h"

zkpoly_status gpu_stream_create(backend *self, void **stream, zkpoly_error *error) {
  CUstream created = NULL;
  TRY(GPU_CALL(gpu_of(self), "create a stream", error, stream_create, &created, CU_STREAM_NON_BLOCKING));
  *stream = created;
  return ZKPOLY_OK;
}

zkpoly_status gpu_stream_check(backend *self, void *stream, zkpoly_error *error) {
  gpu_device *device = gpu_of(self);
  CUcontext owner = NULL;
  TRY(GPU_CALL(device, "find a stream's context", error, stream_context, stream, &owner));
  if (owner == device->context) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_WRONG_CONTEXT, "cuda_stream (%p) does not belong to the primary context of device %d",
              stream, device->ordinal);
}

zkpoly_status gpu_stream_synchronize(backend *self, void *stream, zkpoly_error *error) {
  return GPU_CALL(gpu_of(self), "finish a stream's work", error, stream_synchronize, stream);
}

zkpoly_status gpu_stream_wait(backend *self, void *stream, void *event, zkpoly_error *error) {
  return GPU_CALL(gpu_of(self), "make a stream wait", error, stream_wait, stream, event, CU_EVENT_WAIT_DEFAULT);
}

void gpu_stream_destroy(backend *self, void *stream) {
  if (stream && !gpu_inherited(gpu_of(self))) (void)gpu_of(self)->cuda.stream_destroy(stream);
}

zkpoly_status gpu_event_create(backend *self, void **event, zkpoly_error *error) {
  CUevent created = NULL;
  TRY(GPU_CALL(gpu_of(self), "create an event", error, event_create, &created, CU_EVENT_DEFAULT));
  *event = created;
  return ZKPOLY_OK;
}

zkpoly_status gpu_event_record(backend *self, void *event, void *stream, zkpoly_error *error) {
  return GPU_CALL(gpu_of(self), "record an event", error, event_record, event, stream);
}

zkpoly_status gpu_event_synchronize(backend *self, void *event, zkpoly_error *error) {
  return GPU_CALL(gpu_of(self), "wait for an event", error, event_synchronize, event);
}

zkpoly_status gpu_event_elapsed(backend *self, void *start, void *stop, double *milliseconds, zkpoly_error *error) {
  TRY(gpu_event_synchronize(self, start, error));
  TRY(gpu_event_synchronize(self, stop, error));
  float elapsed = 0;
  TRY(GPU_CALL(gpu_of(self), "time two events", error, event_elapsed, &elapsed, start, stop));
  *milliseconds = elapsed;
  return ZKPOLY_OK;
}

void gpu_event_destroy(backend *self, void *event) {
  if (event && !gpu_inherited(gpu_of(self))) (void)gpu_of(self)->cuda.event_destroy(event);
}
