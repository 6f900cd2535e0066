// Twiddle tables, built once for a context and shared by its plans. Any thread may call.
#ifndef ZKPOLY_SUPPORT_TABLE_CACHE_H
#define ZKPOLY_SUPPORT_TABLE_CACHE_H

#include <stddef.h>

#include "plugin/zkpoly.h"

typedef struct table_cache table_cache;

typedef zkpoly_status (*table_builder)(void *owner, const void *key, void **table, uint64_t *bytes,
                                       zkpoly_error *error);
typedef void (*table_destroyer)(void *owner, void *table);

zkpoly_status table_cache_create(void *owner, table_destroyer destroy, table_cache **cache, zkpoly_error *error);
void table_cache_destroy(table_cache *cache);

// Finds the table that `build` made from the same key bytes, or builds it. Zero a key's padding.
zkpoly_status table_acquire(table_cache *cache, table_builder build, const void *key, size_t key_bytes, void **table,
                            zkpoly_error *error);
// The table stays until a trim. Null does nothing.
void table_release(table_cache *cache, const void *table);
void table_cache_trim(table_cache *cache);
uint64_t table_cache_bytes(table_cache *cache);

#endif
