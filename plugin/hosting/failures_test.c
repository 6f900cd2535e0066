// Fails each of the library's allocations and thread creations in turn, and looks in all that it frees for the
// caller's data. The linker sends the library's calls here; the stand-in driver's and cmocka's go to libc.
#include <cmocka.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/stand_in/stand_in.h"
#include "plugin/hosting/job.h"
#include "plugin/objects.h"
#include "support/failure.h"

enum { MOST_BLOCKS = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[MOST_BLOCKS];
static unsigned block_count;
static atomic_uint_fast64_t requests, first_failure, last_failure, thread_requests, leaked_secrets;
static bool looks_for_secrets;

static bool must_fail(void) {
  const uint64_t request = ++requests;
  return request >= first_failure && request <= last_failure;
}

static void *remember(void *block) {
  pthread_mutex_lock(&lock);
  if (block_count == MOST_BLOCKS) abort();
  if (block) blocks[block_count++] = block;
  pthread_mutex_unlock(&lock);
  return block;
}

static bool forget(const void *block) {
  pthread_mutex_lock(&lock);
  unsigned at = 0;
  while (at < block_count && blocks[at] != block) at++;
  const bool found = at < block_count;
  if (found) blocks[at] = blocks[--block_count];
  pthread_mutex_unlock(&lock);
  return found;
}

// Two of the input's first words, at any distance, are no accident.
static bool holds_input(const uint32_t *words, size_t count) {
  unsigned seen = 0;
  for (size_t i = 0; i < count; i++) {
    for (unsigned k = 0; k < 8; k++) seen |= (unsigned)(words[i] == job_input_word(k)) << k;
  }
  return seen & (seen - 1);
}

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
void __real_free(void *block);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument);

void *__wrap_malloc(size_t bytes) { return must_fail() ? NULL : remember(__real_malloc(bytes)); }
void *__wrap_calloc(size_t count, size_t bytes) { return must_fail() ? NULL : remember(__real_calloc(count, bytes)); }
void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  return must_fail() ? NULL : remember(__real_aligned_alloc(alignment, bytes));
}
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
  if (must_fail() || __real_posix_memalign(block, alignment, bytes)) return ENOMEM;
  remember(*block);
  return 0;
}

void __wrap_free(void *block) {
  if (forget(block) && looks_for_secrets) leaked_secrets += holds_input(block, malloc_usable_size(block) / 4);
  __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
  thread_requests++;
  return must_fail() ? EAGAIN : __real_pthread_create(thread, attributes, body, argument);
}

typedef struct life {
  job_shape shape;
  uint32_t backend;
  bool on_host;
  uint64_t device_count, memory_budget;
  bool is_verified; // as all are on the CPU
} life;

// After a failure, a second call goes on in the context that the first one made.
static zkpoly_status live(const life *l, hosted_job *j, uint64_t *digest) {
  static const int32_t devices[] = {0, 1};
  const zkpoly_api *api = j->api;
  zkpoly_context_desc desc = {.size = sizeof desc,
                              .flags = l->is_verified || l->backend == ZKPOLY_BACKEND_CPU ? ZKPOLY_CONTEXT_VERIFY : 0,
                              .backend = l->backend,
                              .threads = 3,
                              .devices = l->device_count ? devices : NULL,
                              .device_count = l->device_count,
                              .memory_budget = l->memory_budget};
  zkpoly_event *event = NULL;
  j->on_host = l->on_host;
  if (!j->context) TRY(api->context_create(&desc, &j->context, &j->error));
  j->context->tune.piece_bytes = 1 << 14; // pinned memory is slow to poison and to clear
  if (!j->stream) TRY(api->stream_create(j->context, &j->stream, &j->error));
  TRY(api->event_create(j->context, &event, &j->error));
  api->event_destroy(event);
  TRY(job_run(j, &l->shape, digest));
  return api->context_trim(j->context, &j->error);
}

// Returns whether the failure was reported. One that the library can do without, such as a thread's, need not be.
static bool live_through(const life *l, uint64_t first, uint64_t last, uint64_t *digest) {
  hosted_job j = {.api = zkpoly_get_api(ZKPOLY_API_VERSION)};
  requests = 0;
  first_failure = first;
  last_failure = last;
  const zkpoly_status status = live(l, &j, digest);
  if (status != ZKPOLY_OK) {
    if (status != ZKPOLY_OUT_OF_MEMORY) fail_msg("request %ju gave status %d: %s", first, status, j.error.message);
    assert_true(j.error.message[0]);
    last_failure = 0;
    assert_int_equal(live(l, &j, digest), ZKPOLY_OK);
  }
  j.api->stream_destroy(j.stream);
  j.api->context_destroy(j.context);
  if (block_count) fail_msg("failing request %ju leaks %u blocks", first, block_count);
  assert_int_equal(stand_in_count().live_objects, 0);
  assert_int_equal(stand_in_context_depth(), 0);
  return status != ZKPOLY_OK;
}

static const life lives[] = {
    {{"babybear", ZKPOLY_OP_EXTEND, 12, 4, .from_values = true}, .backend = ZKPOLY_BACKEND_CPU},
    {{"bn254", ZKPOLY_OP_QUOTIENT, .log_length = 4, .batch = 2}, .backend = ZKPOLY_BACKEND_CPU},
    {{"goldilocks", ZKPOLY_OP_INVERT, 4, 1, .degree = 3}, .backend = ZKPOLY_BACKEND_CPU},
    {{"koalabear", ZKPOLY_OP_EVALUATE, 6, 3, 4, 2, 3, .from_values = true}, .backend = ZKPOLY_BACKEND_CPU},
    {{"koalabear", ZKPOLY_OP_EVALUATE, 7, 1, .point_count = 130}, .backend = ZKPOLY_BACKEND_CPU},
    {{"mersenne31", ZKPOLY_OP_EXTEND, 6, 2, .from_values = true, .on_circle = true}, .backend = ZKPOLY_BACKEND_CPU},
    {{"mersenne31", ZKPOLY_OP_EVALUATE, 6, 2, 4, 2, .from_values = true, .on_circle = true},
     .backend = ZKPOLY_BACKEND_CUDA},
    {{"babybear", ZKPOLY_OP_EXTEND, 6, 2, .from_values = true}, ZKPOLY_BACKEND_CUDA, .is_verified = true},
    {{"bn254", ZKPOLY_OP_NTT, .log_length = 9, .batch = 3}, .backend = ZKPOLY_BACKEND_CUDA},
    {{NULL, ZKPOLY_OP_INVERT, .log_length = 2, .batch = 1}, .backend = ZKPOLY_BACKEND_CUDA},
    {{"babybear", ZKPOLY_OP_QUOTIENT, 4, 2, .degree = 5}, .backend = ZKPOLY_BACKEND_CUDA},
    {{"koalabear", ZKPOLY_OP_EVALUATE, 6, 3, 4, 2, 3, .from_values = true}, .backend = ZKPOLY_BACKEND_CUDA},
    {{"babybear", ZKPOLY_OP_NTT, .log_length = 5, .batch = 2}, ZKPOLY_BACKEND_AUTO, .on_host = true},
    {{"babybear", ZKPOLY_OP_NTT, .log_length = 8, .batch = 6}, ZKPOLY_BACKEND_CUDA, true, .device_count = 2},
    {{"babybear", ZKPOLY_OP_NTT, .log_length = 14, .batch = 1}, ZKPOLY_BACKEND_CUDA, true, .memory_budget = 48 << 10},
};

static void fail_each_request(bool lastingly) {
  for (size_t i = 0; i < sizeof lives / sizeof *lives; i++) {
    uint64_t expected = 0, digest = 0, reported = 0;
    assert_false(live_through(&lives[i], 0, 0, &expected));
    const uint64_t count = requests;
    for (uint64_t request = 1; request <= count; request++) {
      reported += live_through(&lives[i], request, lastingly ? UINT64_MAX : request, &digest);
      assert_int_equal(digest, expected);
    }
    assert_true(reported > count / 3);
  }
  assert_int_not_equal(thread_requests, 0);
}

static void any_request_may_fail_once(void **state) {
  (void)state;
  fail_each_request(false);
}

static void every_request_may_fail_from_any_on(void **state) {
  (void)state;
  fail_each_request(true);
}

static void nothing_freed_holds_the_input(void **state) {
  (void)state;
  looks_for_secrets = true;
  for (size_t i = 0; i < sizeof lives / sizeof *lives; i++) {
    uint64_t digest = 0;
    assert_false(live_through(&lives[i], 0, 0, &digest));
    if (leaked_secrets) fail_msg("life %zu freed %ju blocks that held its input", i, (uintmax_t)leaked_secrets);
  }
  uint32_t *forgotten = __wrap_malloc(2 * sizeof *forgotten);
  for (unsigned k = 0; k < 2; k++) forgotten[k] = job_input_word(k);
  __wrap_free(forgotten);
  assert_int_equal(leaked_secrets, 1);
}

int main(void) {
  stand_in_configure()->devices = 2;
  const char *scratch = getenv("TEST_TMPDIR");
  if (!scratch || setenv("XDG_CACHE_HOME", scratch, 1) != 0) return EXIT_FAILURE;
  const struct CMUnitTest tests[] = {cmocka_unit_test(any_request_may_fail_once),
                                     cmocka_unit_test(every_request_may_fail_from_any_on),
                                     cmocka_unit_test(nothing_freed_holds_the_input)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
