#include "cpu/circle.h"

#include <string.h>

#include "support/failure.h"

enum { TASK_TWIDDLES = 1 << 14 };

typedef struct table_key {
  circle_domain domain;
  uint32_t inverse;
} table_key;

typedef struct table_run {
  const table_key *key;
  uint32_t *twiddles;
} table_run;

// A multiplier is the value times 2^32. Modulo 2^31 - 1, a product by 2^bits is a rotation.
static uint32_t rotate(uint32_t x, unsigned bits) { return (x << bits & CIRCLE_MODULUS) | x >> (31 - bits); }

static void fill_part(void *argument, uint64_t index, unsigned worker) {
  (void)worker;
  const table_run *table = argument;
  uint64_t count = smaller(TASK_TWIDDLES, 1ULL << table->key->domain.log_size);
  uint32_t *part = table->twiddles + index * count;
  circle_twiddles(&table->key->domain, table->key->inverse, index * count, count, part);
  for (uint64_t i = 0; i < count; i++) part[i] = rotate(part[i], 1);
}

static zkpoly_status build_table(void *pool, const void *given, void **table, uint64_t *bytes, zkpoly_error *error) {
  const table_key *key = given;
  uint64_t count = 1ULL << key->domain.log_size;
  *bytes = (count + MAX_LANES) * sizeof(uint32_t);
  TRY(host_allocate(*bytes, table, error));
  uint32_t *twiddles = *table;
  memset(twiddles + count, 0, MAX_LANES * sizeof(uint32_t));
  pool_run(pool, divide_up(count, TASK_TWIDDLES), fill_part, &(table_run){key, twiddles});
  for (unsigned i = 0; i < 2 && key->inverse; i++) twiddles[i] = rotate(twiddles[i], 31 - key->domain.log_size);
  return ZKPOLY_OK;
}

bool acquire_circle_twiddles(cpu_step *self) {
  const table_key key = {self->work.circle, self->work.kind == JOB_INVERSE};
  return table_acquire(self->cache, build_table, &key, sizeof key, &self->shared_table, NULL) == ZKPOLY_OK;
}
