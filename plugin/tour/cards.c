#include "plugin/tour/cards.h"

#include "plugin/objects.h"
#include "plugin/tour/launches.h"
#include "support/bits.h"
#include "support/failure.h"

// With few multiprocessors and a small cache, a small job is planned as a large one would be.
static const struct {
  unsigned compute_capability, multiprocessors, shared_kb, l2_kb;
} cards[CARD_COUNT] = {
    {90, 132, 227, 51200}, {90, 8, 227, 51200}, {90, 1, 227, 1400}, {86, 2, 99, 1400}, {75, 3, 64, 1400}};

static void lower(unsigned *value, unsigned limit) { *value = (unsigned)smaller(*value, limit); }

static void disguise(gpu_device *device, unsigned card) {
  lower(&device->compute_capability, cards[card].compute_capability);
  lower(&device->multiprocessors, cards[card].multiprocessors);
  lower(&device->shared_bytes_per_block, cards[card].shared_kb << 10);
  lower(&device->shared_bytes_per_multiprocessor, (cards[card].shared_kb + (cards[card].shared_kb > 64)) << 10);
  lower(&device->l2_bytes, cards[card].l2_kb << 10);
}

zkpoly_status open_card(unsigned card, bool only_watches, zkpoly_context **context, zkpoly_error *error) {
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = ZKPOLY_BACKEND_CUDA, .threads = 1};
  TRY(zkpoly_get_api(ZKPOLY_API_VERSION)->context_create(&desc, context, error));
  disguise(gpu_of((*context)->gpu), card);
  if (only_watches) watch_launches(gpu_of((*context)->gpu));
  return ZKPOLY_OK;
}
