// The backend's streams and events.
#ifndef ZKPOLY_GPU_STREAMS_H
#define ZKPOLY_GPU_STREAMS_H

#include "backend/backend.h"

zkpoly_status gpu_stream_create(backend *self, void **stream, zkpoly_error *error);
zkpoly_status gpu_stream_check(backend *self, void *stream, zkpoly_error *error);
zkpoly_status gpu_stream_synchronize(backend *self, void *stream, zkpoly_error *error);
zkpoly_status gpu_stream_wait(backend *self, void *stream, void *event, zkpoly_error *error);
void gpu_stream_destroy(backend *self, void *stream);

zkpoly_status gpu_event_create(backend *self, void **event, zkpoly_error *error);
zkpoly_status gpu_event_record(backend *self, void *event, void *stream, zkpoly_error *error);
zkpoly_status gpu_event_synchronize(backend *self, void *event, zkpoly_error *error);
zkpoly_status gpu_event_elapsed(backend *self, void *start, void *stop, double *milliseconds, zkpoly_error *error);
void gpu_event_destroy(backend *self, void *event);

#endif
