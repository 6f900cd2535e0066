// The plans that a context made last. A plan is immutable, so callers who ask for the same one can share it.
#ifndef ZKPOLY_PLUGIN_PLAN_CACHE_H
#define ZKPOLY_PLUGIN_PLAN_CACHE_H

#include "plugin/shape.h"
#include "plugin/tuning.h"
#include "support/cache_lock.h"

enum { CACHED_PLANS = 32 };

// All that a plan without pairs depends on, apart from its field.
typedef struct plan_key {
  zkpoly_plan_desc desc; // with what its pointers give in the members below instead
  element root;
  circle_domain input_circle, output_circle;
  tuning tune;
} plan_key;

typedef struct plan_cache {
  cache_lock lock;
  zkpoly_plan *plans[CACHED_PLANS]; // the latest first, each with a reference of the cache's
} plan_cache;

void plan_key_fill(plan_key *key, const zkpoly_plan_desc *desc, const plan_shape *shape, const tuning *tune);

// Null, or a plan with one more reference.
zkpoly_plan *plan_cache_find(plan_cache *cache, const plan_key *key, const field *f);
void plan_cache_add(plan_cache *cache, zkpoly_plan *plan);
void plan_cache_clear(plan_cache *cache);

#endif
