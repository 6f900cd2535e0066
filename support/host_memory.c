#include "support/host_memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/bits.h"
#include "support/failure.h"

zkpoly_status host_allocate(uint64_t bytes, void **memory, zkpoly_error *error) {
  bool huge = bytes >= HUGE_PAGE;
  if (bytes > PTRDIFF_MAX || posix_memalign(memory, huge ? HUGE_PAGE : CACHE_LINE, larger(bytes, 1))) {
    return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "could not allocate %" PRIu64 " bytes of host memory", bytes);
  }
  // A transform's rows are far apart, and with small pages each would miss the TLB.
  if (huge) (void)madvise(*memory, bytes, MADV_HUGEPAGE);
  return ZKPOLY_OK;
}

static void wipe_page(void *argument, uint64_t index, unsigned worker) {
  (void)worker;
  const zkpoly_buffer *block = argument;
  explicit_bzero((char *)block->data + index * HUGE_PAGE, smaller(HUGE_PAGE, block->bytes - index * HUGE_PAGE));
}

void host_wipe(thread_pool *pool, void *memory, uint64_t bytes) {
  pool_run(pool, divide_up(bytes, HUGE_PAGE), wipe_page, &(zkpoly_buffer){.data = memory, .bytes = bytes});
}
