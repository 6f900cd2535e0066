#include "plugin/staging.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin/descriptor.h"
#include "support/bits.h"
#include "support/host_memory.h"

enum { RING_BUFFERS = 4, BYTES_PER_TASK = 128 << 10 };

// A range of a transfer's bytes, counted as they lie on the device, passing through a pinned buffer.
typedef struct piece {
  transfer whole;
  uint64_t begin, end;
  uint8_t *pinned;
  void *copied; // an event after its copy to or from the device
  bool downloads, in_flight;
} piece;

typedef struct ring {
  piece pieces[RING_BUFFERS];
  unsigned next;
} ring;

struct staging {
  backend *gpu;
  thread_pool *pool;
  const uint64_t *piece_bytes;
  pthread_mutex_t turn;
  void *streams[LANE_COUNT];
  void *marks[LANE_COUNT][STAGING_SLOTS];
  ring rings[2]; // for uploads and for downloads
  uint8_t *device;
  uint64_t device_bytes;
  atomic_uint_fast64_t peak_bytes;
};

// How far a list of transfers has got.
typedef struct progress {
  const transfer *next;
  uint64_t offset, done, total;
  bool downloads;
} progress;

zkpoly_status staging_create(backend *gpu, thread_pool *pool, const uint64_t *piece_bytes, staging **created,
                             zkpoly_error *error) {
  TRY(allocate_zeroed(sizeof **created, (void **)created, error));
  **created = (staging){.gpu = gpu, .pool = pool, .piece_bytes = piece_bytes, .turn = PTHREAD_MUTEX_INITIALIZER};
  return ZKPOLY_OK;
}

static void release_device_memory(staging *s) {
  if (!s->device) return;
  s->gpu->call->release(s->gpu, ZKPOLY_SPACE_DEVICE, s->device);
  s->device = NULL;
  s->device_bytes = 0;
}

static void release_memory(staging *s) {
  release_device_memory(s);
  for (unsigned i = 0; i < 2 * RING_BUFFERS; i++) {
    piece *p = &s->rings[i / RING_BUFFERS].pieces[i % RING_BUFFERS];
    if (p->pinned) s->gpu->call->release(s->gpu, ZKPOLY_SPACE_PINNED, p->pinned);
    if (p->copied) s->gpu->call->event_destroy(s->gpu, p->copied);
    *p = (piece){0};
  }
}

void staging_trim(staging *s) {
  pthread_mutex_lock(&s->turn);
  release_memory(s);
  pthread_mutex_unlock(&s->turn);
}

void staging_destroy(staging *s) {
  if (!s) return;
  release_memory(s);
  for (staging_lane lane = 0; lane < LANE_COUNT; lane++) {
    if (s->streams[lane]) s->gpu->call->stream_destroy(s->gpu, s->streams[lane]);
    for (unsigned slot = 0; slot < STAGING_SLOTS; slot++) {
      if (s->marks[lane][slot]) s->gpu->call->event_destroy(s->gpu, s->marks[lane][slot]);
    }
  }
  free(s);
}

// Sets a missing handle, and leaves it null on failure so that a later call tries again.
static zkpoly_status ensure(backend *gpu, zkpoly_status (*create)(backend *, void **, zkpoly_error *), void **handle,
                            zkpoly_error *error) {
  void *created = *handle;
  if (!created) TRY(create(gpu, &created, error));
  *handle = created;
  return ZKPOLY_OK;
}

static zkpoly_status open_lanes(staging *s, zkpoly_error *error) {
  for (staging_lane lane = 0; lane < LANE_COUNT; lane++) {
    TRY(ensure(s->gpu, s->gpu->call->stream_create, &s->streams[lane], error));
    for (unsigned slot = 0; slot < STAGING_SLOTS; slot++) {
      TRY(ensure(s->gpu, s->gpu->call->event_create, &s->marks[lane][slot], error));
    }
  }
  return ZKPOLY_OK;
}

zkpoly_status staging_begin(staging *s, zkpoly_error *error) {
  pthread_mutex_lock(&s->turn);
  zkpoly_status status = open_lanes(s, error);
  if (status != ZKPOLY_OK) pthread_mutex_unlock(&s->turn);
  return status;
}

zkpoly_status staging_end(staging *s, zkpoly_status status) {
  if (status != ZKPOLY_OK) {
    for (staging_lane lane = 0; lane < LANE_COUNT; lane++) {
      (void)s->gpu->call->stream_synchronize(s->gpu, s->streams[lane], NULL);
    }
    for (unsigned i = 0; i < 2 * RING_BUFFERS; i++)
      s->rings[i / RING_BUFFERS].pieces[i % RING_BUFFERS].in_flight = false;
  }
  pthread_mutex_unlock(&s->turn);
  return status;
}

uint64_t staging_device_bytes(const staging *s) { return s->device_bytes; }

uint64_t staging_peak_bytes(const staging *s) { return atomic_load(&s->peak_bytes); }

zkpoly_status staging_device_memory(staging *s, uint64_t bytes, uint8_t **memory, zkpoly_error *error) {
  if (bytes > s->device_bytes) {
    release_device_memory(s);
    void *grown = NULL;
    TRY(s->gpu->call->allocate(s->gpu, ZKPOLY_SPACE_DEVICE, bytes, &grown, error));
    s->device = grown;
    s->device_bytes = bytes;
    atomic_store(&s->peak_bytes, larger(staging_peak_bytes(s), bytes));
  }
  *memory = s->device;
  return ZKPOLY_OK;
}

void *staging_stream(const staging *s, staging_lane lane) { return s->streams[lane]; }

zkpoly_status staging_mark(staging *s, staging_lane lane, unsigned slot, zkpoly_error *error) {
  return s->gpu->call->event_record(s->gpu, s->marks[lane][slot], s->streams[lane], error);
}

zkpoly_status staging_await(staging *s, staging_lane waiter, staging_lane lane, unsigned slot, zkpoly_error *error) {
  return s->gpu->call->stream_wait(s->gpu, s->streams[waiter], s->marks[lane][slot], error);
}

static void copy_on_host_task(void *argument, uint64_t index, unsigned worker) {
  (void)worker;
  const piece *p = argument;
  uint64_t at = p->begin + index * BYTES_PER_TASK;
  uint64_t end = smaller(at + BYTES_PER_TASK, p->end);
  uint64_t line = at / p->whole.bytes;
  for (uint64_t within = at % p->whole.bytes; at < end; within = 0, line++) {
    uint64_t bytes = smaller(p->whole.bytes - within, end - at);
    uint8_t *host = p->whole.host + line * p->whole.pitch + within;
    uint8_t *pinned = p->pinned + (at - p->begin);
    memcpy(p->downloads ? host : pinned, p->downloads ? pinned : host, bytes);
    at += bytes;
  }
}

static void copy_on_host(staging *s, piece *p) {
  pool_run(s->pool, divide_up(p->end - p->begin, BYTES_PER_TASK), copy_on_host_task, p);
}

static void fault_in_task(void *argument, uint64_t index, unsigned worker) {
  (void)worker;
  const transfer *t = argument;
  const uint64_t start = (uintptr_t)t->host, page = (start / HUGE_PAGE + index) * HUGE_PAGE;
  const uint64_t begin = larger(page, start - start % (uint64_t)getpagesize());
  // Only advice: the copy faults in whatever this does not.
  (void)madvise((void *)begin, smaller(page + HUGE_PAGE, start + t->bytes) - begin, MADV_POPULATE_WRITE);
}

// A result often goes to new memory. Left to the copies, the threads would queue for the few pages of each piece.
static void fault_in(staging *s, transfer *t) {
  pool_run(s->pool, divide_up((uintptr_t)t->host % HUGE_PAGE + t->bytes, HUGE_PAGE), fault_in_task, t);
}

static zkpoly_status enqueue_copy(staging *s, const transfer *t, bool downloads, zkpoly_error *error) {
  copy_region region = downloads ? (copy_region){t->host, t->device, t->bytes, t->lines, t->pitch, t->bytes}
                                 : (copy_region){t->device, t->host, t->bytes, t->lines, t->bytes, t->pitch};
  return s->gpu->call->copy(s->gpu, &region, s->streams[downloads ? LANE_DOWNLOAD : LANE_UPLOAD], error);
}

static zkpoly_status retire(staging *s, piece *p, zkpoly_error *error) {
  if (!p->in_flight) return ZKPOLY_OK;
  TRY(s->gpu->call->event_synchronize(s->gpu, p->copied, error));
  if (p->downloads) copy_on_host(s, p);
  p->in_flight = false;
  return ZKPOLY_OK;
}

static zkpoly_status move_piece(staging *s, const transfer *t, uint64_t begin, uint64_t bytes, bool downloads,
                                zkpoly_error *error) {
  ring *r = &s->rings[downloads];
  piece *p = &r->pieces[r->next];
  r->next = (r->next + 1) % RING_BUFFERS;
  TRY(retire(s, p, error));
  TRY(ensure(s->gpu, s->gpu->call->event_create, &p->copied, error));
  void *pinned = p->pinned;
  if (!pinned) TRY(s->gpu->call->allocate(s->gpu, ZKPOLY_SPACE_PINNED, *s->piece_bytes, &pinned, error));
  *p = (piece){*t, begin, begin + bytes, pinned, p->copied, downloads, true};
  if (!downloads) copy_on_host(s, p);
  TRY(enqueue_copy(s, &(transfer){pinned, t->device + begin, bytes, 1, bytes, true}, downloads, error));
  return s->gpu->call->event_record(s->gpu, p->copied, s->streams[downloads ? LANE_DOWNLOAD : LANE_UPLOAD], error);
}

static zkpoly_status advance(staging *s, progress *p, zkpoly_error *error) {
  transfer t = *p->next;
  uint64_t total = t.bytes * t.lines;
  if (t.pitch == t.bytes || t.lines == 1) t = (transfer){t.host, t.device, total, 1, total, t.pinned};
  if (p->downloads && !t.pinned && t.lines == 1 && !p->offset && total > *s->piece_bytes) fault_in(s, &t);
  uint64_t bytes = t.pinned ? total : smaller(total - p->offset, *s->piece_bytes);
  TRY(t.pinned ? enqueue_copy(s, &t, p->downloads, error) : move_piece(s, &t, p->offset, bytes, p->downloads, error));
  p->done += bytes;
  p->offset += bytes;
  if (p->offset == total) {
    p->next++;
    p->offset = 0;
  }
  return ZKPOLY_OK;
}

static progress start(const transfer *list, unsigned count, bool downloads) {
  progress p = {.next = list, .downloads = downloads};
  for (unsigned i = 0; i < count; i++) p.total += list[i].bytes * list[i].lines;
  return p;
}

static double fraction_done(const progress *p) { return p->total ? (double)p->done / (double)p->total : 1; }

zkpoly_status staging_move(staging *s, const transfer *uploads, unsigned upload_count, const transfer *downloads,
                           unsigned download_count, zkpoly_error *error) {
  progress up = start(uploads, upload_count, false);
  progress down = start(downloads, download_count, true);
  while (up.done < up.total || down.done < down.total) {
    TRY(advance(s, fraction_done(&up) < fraction_done(&down) ? &up : &down, error));
  }
  return ZKPOLY_OK;
}

zkpoly_status staging_flush(staging *s, zkpoly_error *error) {
  for (ring *r = s->rings; r < s->rings + 2; r++) {
    for (unsigned i = 0; i < RING_BUFFERS; i++) TRY(retire(s, &r->pieces[(r->next + i) % RING_BUFFERS], error));
    r->next = 0;
  }
  for (staging_lane lane = 0; lane < LANE_COUNT; lane++) {
    TRY(s->gpu->call->stream_synchronize(s->gpu, s->streams[lane], error));
  }
  return ZKPOLY_OK;
}
