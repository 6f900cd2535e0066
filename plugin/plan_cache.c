#include "plugin/plan_cache.h"

#include <string.h>

#include "plugin/entries.h"
#include "plugin/objects.h"

// Bytes that differ only in padding cost a new plan, and nothing worse.
static bool same_bytes(const void *a, const void *b, size_t bytes) { return memcmp(a, b, bytes) == 0; }

void plan_key_fill(plan_key *key, const zkpoly_plan_desc *desc, const plan_shape *shape, const tuning *tune) {
  key->desc = *desc;
  key->desc.field = NULL;
  key->desc.root = key->desc.input_start = key->desc.output_start = (zkpoly_scalar){0};
  key->root = shape->root;
  key->input_circle = shape->input_circle;
  key->output_circle = shape->output_circle;
  memcpy(&key->tune, tune, sizeof *tune);
}

static void take_lock(plan_cache *cache) {
  if (cache_lock_take(&cache->lock)) memset(cache->plans, 0, sizeof cache->plans);
}

// Returns what was at `place`, whose predecessors move back.
static zkpoly_plan *put_first(plan_cache *cache, zkpoly_plan *plan, size_t place) {
  zkpoly_plan *displaced = cache->plans[place];
  for (; place; place--) cache->plans[place] = cache->plans[place - 1];
  cache->plans[0] = plan;
  atomic_fetch_add(&plan->references, 1);
  return displaced;
}

zkpoly_plan *plan_cache_find(plan_cache *cache, const plan_key *key, const field *f) {
  zkpoly_plan *found = NULL;
  take_lock(cache);
  for (size_t i = 0; !found && i < CACHED_PLANS && cache->plans[i]; i++) {
    zkpoly_plan *plan = cache->plans[i];
    if (same_bytes(&plan->key, key, sizeof *key) && same_bytes(&plan->field, f, sizeof *f))
      found = put_first(cache, plan, i);
  }
  cache_lock_release(&cache->lock);
  return found;
}

void plan_cache_add(plan_cache *cache, zkpoly_plan *plan) {
  take_lock(cache);
  zkpoly_plan *oldest = put_first(cache, plan, CACHED_PLANS - 1);
  cache_lock_release(&cache->lock);
  api_plan_destroy(oldest);
}

void plan_cache_clear(plan_cache *cache) {
  zkpoly_plan *dropped[CACHED_PLANS];
  take_lock(cache);
  for (size_t i = 0; i < CACHED_PLANS; i++) {
    dropped[i] = cache->plans[i];
    cache->plans[i] = NULL;
  }
  cache_lock_release(&cache->lock);
  for (size_t i = 0; i < CACHED_PLANS; i++) api_plan_destroy(dropped[i]);
}
