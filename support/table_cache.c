#include "support/table_cache.h"

#include <stdlib.h>
#include <string.h>

#include "support/cache_lock.h"
#include "support/failure.h"

typedef struct entry {
  struct entry *next;
  table_builder build;
  void *table;
  uint64_t bytes, users;
  size_t key_bytes;
  unsigned char key[];
} entry;

struct table_cache {
  void *owner;
  table_destroyer destroy;
  cache_lock lock; // held while building, so that a table is built once; a builder may take it again
  entry *entries;
};

zkpoly_status table_cache_create(void *owner, table_destroyer destroy, table_cache **cache, zkpoly_error *error) {
  table_cache *created = malloc(sizeof *created);
  if (!created) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no host memory for the table cache");
  *created = (table_cache){.owner = owner, .destroy = destroy};
  *cache = created;
  return ZKPOLY_OK;
}

static void take_lock(table_cache *cache) {
  if (cache_lock_take(&cache->lock)) cache->entries = NULL;
}

static void remove_entry(table_cache *cache, entry **link) {
  entry *removed = *link;
  *link = removed->next;
  cache->destroy(cache->owner, removed->table);
  free(removed);
}

void table_cache_destroy(table_cache *cache) {
  if (!cache) return;
  take_lock(cache);
  while (cache->entries) remove_entry(cache, &cache->entries);
  cache_lock_release(&cache->lock);
  free(cache);
}

static zkpoly_status find_or_build(table_cache *cache, table_builder build, const void *key, size_t key_bytes,
                                   entry **found, zkpoly_error *error) {
  for (*found = cache->entries; *found; *found = (*found)->next) {
    const entry *known = *found;
    if (known->build == build && known->key_bytes == key_bytes && !memcmp(known->key, key, key_bytes)) return ZKPOLY_OK;
  }
  entry *fresh = malloc(sizeof *fresh + key_bytes);
  if (!fresh) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "no host memory for a table's key of %zu bytes", key_bytes);
  *fresh = (entry){.build = build, .key_bytes = key_bytes};
  memcpy(fresh->key, key, key_bytes);
  zkpoly_status status = build(cache->owner, key, &fresh->table, &fresh->bytes, error);
  if (status != ZKPOLY_OK) {
    free(fresh);
    return status;
  }
  fresh->next = cache->entries;
  *found = cache->entries = fresh;
  return ZKPOLY_OK;
}

zkpoly_status table_acquire(table_cache *cache, table_builder build, const void *key, size_t key_bytes, void **table,
                            zkpoly_error *error) {
  take_lock(cache);
  entry *found = NULL;
  zkpoly_status status = find_or_build(cache, build, key, key_bytes, &found, error);
  if (status == ZKPOLY_OK) {
    found->users++;
    *table = found->table;
  }
  cache_lock_release(&cache->lock);
  return status;
}

void table_release(table_cache *cache, const void *table) {
  if (!table) return;
  take_lock(cache);
  for (entry *known = cache->entries; known; known = known->next) {
    if (known->table == table) known->users--;
  }
  cache_lock_release(&cache->lock);
}

void table_cache_trim(table_cache *cache) {
  take_lock(cache);
  for (entry **link = &cache->entries; *link;) {
    if ((*link)->users) {
      link = &(*link)->next;
    } else {
      remove_entry(cache, link);
    }
  }
  cache_lock_release(&cache->lock);
}

uint64_t table_cache_bytes(table_cache *cache) {
  uint64_t bytes = 0;
  take_lock(cache);
  for (const entry *known = cache->entries; known; known = known->next) bytes += known->bytes;
  cache_lock_release(&cache->lock);
  return bytes;
}
