#include "plugin/readers.h"

#include <string.h>

#include "support/bits.h"
#include "support/failure.h"

enum { PINNED_BYTES = 1 << 20 };

void readers_init(readers *all) {
  for (reader *r = all->each; r < all->each + READER_COUNT; r++) *r = (reader){.turn = PTHREAD_MUTEX_INITIALIZER};
}

// The region's target has no gaps. It goes as several short lines at a time, or as part of one long one.
static zkpoly_status download(reader *r, backend *gpu, const copy_region *region, zkpoly_error *error) {
  void *created = NULL;
  if (!r->stream) {
    TRY(gpu->call->stream_create(gpu, &created, error));
    r->stream = created;
  }
  if (!r->pinned) {
    TRY(gpu->call->allocate(gpu, ZKPOLY_SPACE_PINNED, PINNED_BYTES, &created, error));
    r->pinned = created;
  }
  uint64_t lines_at_once = larger(PINNED_BYTES / region->bytes, 1);
  for (uint64_t line = 0; line < region->lines; line += lines_at_once) {
    for (uint64_t within = 0; within < region->bytes; within += PINNED_BYTES) {
      uint64_t bytes = smaller(region->bytes - within, PINNED_BYTES);
      uint64_t lines = smaller(region->lines - line, lines_at_once);
      const uint8_t *from = (const uint8_t *)region->from + line * region->from_pitch + within;
      TRY(gpu->call->copy(gpu, &(copy_region){r->pinned, from, bytes, lines, bytes, region->from_pitch}, r->stream,
                          error));
      TRY(gpu->call->stream_synchronize(gpu, r->stream, error));
      memcpy((uint8_t *)region->to + line * region->bytes + within, r->pinned, bytes * lines);
    }
  }
  return ZKPOLY_OK;
}

zkpoly_status readers_download(readers *all, backend *gpu, const copy_region *region, zkpoly_error *error) {
  // The first idle one, so that a lone thread pins only one buffer; or else a wait for any.
  reader *r = all->each;
  while (r < all->each + READER_COUNT && pthread_mutex_trylock(&r->turn) != 0) r++;
  if (r == all->each + READER_COUNT) {
    r = &all->each[atomic_fetch_add(&all->next, 1) % READER_COUNT];
    pthread_mutex_lock(&r->turn);
  }
  zkpoly_status status = download(r, gpu, region, error);
  pthread_mutex_unlock(&r->turn);
  return status;
}

static void release(reader *r, backend *gpu) {
  if (r->pinned) gpu->call->release(gpu, ZKPOLY_SPACE_PINNED, r->pinned);
  if (r->stream) gpu->call->stream_destroy(gpu, r->stream);
  r->pinned = r->stream = NULL;
}

void readers_trim(readers *all, backend *gpu) {
  for (reader *r = all->each; r < all->each + READER_COUNT; r++) {
    pthread_mutex_lock(&r->turn);
    release(r, gpu);
    pthread_mutex_unlock(&r->turn);
  }
}

void readers_destroy(readers *all, backend *gpu) {
  for (reader *r = all->each; r < all->each + READER_COUNT; r++) release(r, gpu);
}
