#include "support/table_cache.h"

#include <cmocka.h>
#include <stdlib.h>

#include "support/failure.h"

// The owner counts the tables alive, and a key is a table's size.
static zkpoly_status build(void *owner, const void *key, void **table, uint64_t *bytes, zkpoly_error *error) {
  *bytes = *(const uint64_t *)key;
  if (!*bytes) return FAIL(error, ZKPOLY_BAD_SIZE, "empty");
  *table = malloc(*bytes);
  ++*(int *)owner;
  return ZKPOLY_OK;
}

static zkpoly_status build_other(void *owner, const void *key, void **table, uint64_t *bytes, zkpoly_error *error) {
  return build(owner, key, table, bytes, error);
}

static void destroy(void *owner, void *table) {
  free(table);
  --*(int *)owner;
}

static void *acquire(table_cache *cache, table_builder builder, uint64_t key) {
  void *table = NULL;
  assert_int_equal(table_acquire(cache, builder, &key, sizeof key, &table, NULL), key ? ZKPOLY_OK : ZKPOLY_BAD_SIZE);
  return table;
}

static void shares_tables_and_trims_the_unused(void **state) {
  (void)state;
  int alive = 0;
  table_cache *cache = NULL;
  assert_int_equal(table_cache_create(&alive, destroy, &cache, NULL), ZKPOLY_OK);
  void *shared = acquire(cache, build, 100);
  assert_ptr_equal(acquire(cache, build, 100), shared);
  table_release(cache, acquire(cache, build_other, 100));
  table_release(cache, acquire(cache, build, 7));
  assert_null(acquire(cache, build, 0));
  assert_int_equal(table_cache_bytes(cache), 207);

  table_release(cache, shared);
  table_cache_trim(cache);
  assert_int_equal(table_cache_bytes(cache), 100);
  table_release(cache, shared);
  table_cache_trim(cache);
  assert_int_equal(alive, 0);

  table_release(cache, acquire(cache, build, 5));
  table_cache_destroy(cache);
  assert_int_equal(alive, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(shares_tables_and_trims_the_unused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
