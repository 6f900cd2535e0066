#include "plugin/testing/lazy_streams.h"

#include <stdlib.h>

#include "plugin/testing/fixture.h"

typedef struct deferred {
  enum { DEFERRED_COPY, DEFERRED_CLEAR, DEFERRED_RUN, DEFERRED_RECORD, DEFERRED_WAIT } kind;
  void *stream, *event;
  bool done;
  copy_region region;
  const step *prepared;
  job_data data;
  extended ratio, factor;
  struct deferred *previous;
} deferred;

static const backend_functions *real;
static backend_functions replaced;
static void *eager;
static deferred *latest;

static deferred *last_record(deferred *from, const void *event) {
  while (from && !(from->kind == DEFERRED_RECORD && from->event == event)) from = from->previous;
  return from;
}

static deferred *last_in_stream(deferred *from, const void *stream) {
  while (from && from->stream != stream) from = from->previous;
  return from;
}

static void force(backend *self, deferred *work) {
  if (!work || work->done) return;
  force(self, last_in_stream(work->previous, work->stream));
  work->done = true;
  if (work->kind == DEFERRED_WAIT) force(self, last_record(work, work->event));
  if (work->kind == DEFERRED_COPY) SUCCEEDS(real->copy(self, &work->region, work->stream, error));
  if (work->kind == DEFERRED_RUN) SUCCEEDS(real->run(self, work->prepared, &work->data, work->stream, error));
  if (work->kind == DEFERRED_CLEAR)
    SUCCEEDS(real->clear(self, work->region.to, work->region.bytes, work->stream, error));
}

static zkpoly_status defer(backend *self, const deferred *work) {
  deferred *kept = malloc(sizeof *kept);
  if (!kept) return ZKPOLY_OUT_OF_MEMORY;
  *kept = *work;
  kept->previous = latest;
  latest = kept;
  if (work->data.ratio) kept->data.ratio = &kept->ratio;
  if (work->data.factor) kept->data.factor = &kept->factor;
  if (work->stream == eager) force(self, kept);
  return ZKPOLY_OK;
}

static zkpoly_status copy(backend *self, const copy_region *region, void *stream, zkpoly_error *error) {
  (void)error;
  return defer(self, &(deferred){DEFERRED_COPY, stream, .region = *region});
}

static zkpoly_status clear(backend *self, void *memory, uint64_t bytes, void *stream, zkpoly_error *error) {
  (void)error;
  return defer(self, &(deferred){DEFERRED_CLEAR, stream, .region = {.to = memory, .bytes = bytes}});
}

static zkpoly_status run(backend *self, const step *prepared, const job_data *data, void *stream, zkpoly_error *error) {
  (void)error;
  deferred work = {DEFERRED_RUN, stream, .prepared = prepared, .data = *data};
  if (data->ratio) work.ratio = *data->ratio;
  if (data->factor) work.factor = *data->factor;
  return defer(self, &work);
}

static zkpoly_status event_record(backend *self, void *event, void *stream, zkpoly_error *error) {
  (void)error;
  return defer(self, &(deferred){DEFERRED_RECORD, stream, .event = event});
}

static zkpoly_status stream_wait(backend *self, void *stream, void *event, zkpoly_error *error) {
  (void)error;
  return defer(self, &(deferred){DEFERRED_WAIT, stream, .event = event});
}

static zkpoly_status event_synchronize(backend *self, void *event, zkpoly_error *error) {
  (void)error;
  force(self, last_record(latest, event));
  return ZKPOLY_OK;
}

static zkpoly_status stream_synchronize(backend *self, void *stream, zkpoly_error *error) {
  (void)error;
  force(self, last_in_stream(latest, stream));
  return ZKPOLY_OK;
}

void lazy_streams_start(backend *gpu, void *eager_stream) {
  real = gpu->call;
  replaced = *real;
  replaced.copy = copy;
  replaced.clear = clear;
  replaced.run = run;
  replaced.event_record = event_record;
  replaced.stream_wait = stream_wait;
  replaced.event_synchronize = event_synchronize;
  replaced.stream_synchronize = stream_synchronize;
  eager = eager_stream;
  gpu->call = &replaced;
}

void lazy_streams_stop(backend *gpu) {
  gpu->call = real;
  while (latest) {
    deferred *work = latest;
    latest = work->previous;
    assert_true(work->done);
    free(work);
  }
}
