// The one way between host and device: three streams, rings of pinned buffers, and device memory for tiles. A context
// has one, which calls take in turn, since each can fill the link by itself.
#ifndef ZKPOLY_PLUGIN_STAGING_H
#define ZKPOLY_PLUGIN_STAGING_H

#include "backend/backend.h"
#include "support/pool.h"

typedef struct staging staging;

typedef enum staging_lane { LANE_UPLOAD, LANE_COMPUTE, LANE_DOWNLOAD, LANE_COUNT } staging_lane;
enum { STAGING_SLOTS = 2 };

// `lines` runs of `bytes` each, `pitch` apart on the host and end to end on the device.
typedef struct transfer {
  uint8_t *host, *device;
  uint64_t bytes, lines, pitch;
  bool pinned;
} transfer;

// Pageable memory moves in pieces of `piece_bytes`, which must not change while buffers are held.
zkpoly_status staging_create(backend *gpu, thread_pool *pool, const uint64_t *piece_bytes, staging **created,
                             zkpoly_error *error);
// The backend wipes what these two release. They and all the rest come between the backend's enter and leave.
void staging_trim(staging *s);
void staging_destroy(staging *s);

// Waits for other threads to finish. If it succeeds, the calls below may follow, and staging_end must.
zkpoly_status staging_begin(staging *s, zkpoly_error *error);
// Follows a flush, or a failure, whose work it waits for and abandons. Returns the status that it is given.
zkpoly_status staging_end(staging *s, zkpoly_status status);

uint64_t staging_device_bytes(const staging *s);
// The most that has ever been. Any thread may ask at any time.
uint64_t staging_peak_bytes(const staging *s);
// Device memory that stays for later calls. Nothing may be in flight.
zkpoly_status staging_device_memory(staging *s, uint64_t bytes, uint8_t **memory, zkpoly_error *error);

void *staging_stream(const staging *s, staging_lane lane);
// Marks the work so far in a lane, and makes another lane wait for the last such mark.
zkpoly_status staging_mark(staging *s, staging_lane lane, unsigned slot, zkpoly_error *error);
zkpoly_status staging_await(staging *s, staging_lane waiter, staging_lane lane, unsigned slot, zkpoly_error *error);

// Enqueues both lists, in step with each other. Downloads have reached the host only after a flush.
zkpoly_status staging_move(staging *s, const transfer *uploads, unsigned upload_count, const transfer *downloads,
                           unsigned download_count, zkpoly_error *error);
zkpoly_status staging_flush(staging *s, zkpoly_error *error);

#endif
