// A plan with filled buffers, for the plugin's unit tests.
#ifndef ZKPOLY_PLUGIN_TESTING_FIXTURE_H
#define ZKPOLY_PLUGIN_TESTING_FIXTURE_H

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include "plugin/objects.h"

#define API (zkpoly_get_api(ZKPOLY_API_VERSION))
#define COUNT(array) (sizeof(array) / sizeof *(array))

// These fill the `error` that `call` takes last.
#define SUCCEEDS(call) FAILS(call, ZKPOLY_OK, "")
#define FAILS(call, status, words)                                 \
  do {                                                             \
    zkpoly_error reported = {""}, *error = &reported;              \
    expect_status(call, status, error, words, __FILE__, __LINE__); \
  } while (0)
void expect_status(zkpoly_status actual, zkpoly_status expected, const zkpoly_error *error, const char *words,
                   const char *file, int line);

typedef struct fixture {
  zkpoly_context *context;
  zkpoly_plan *plan;
  zkpoly_execute_args args;
  zkpoly_buffer owned[ROLE_COUNT];
  uint8_t scalars[4][sizeof(extended)];
} fixture;

zkpoly_context *open_context(uint32_t kind, uint32_t flags);
zkpoly_field *open_field(const char *name, uint64_t degree);
zkpoly_field *open_prime_field(uint64_t modulus);

// Gives the plan every scalar and buffer that it takes, with contents that depend only on the descriptor. `spaces` is
// a string of h, p and d, for host, pinned and device, which the buffers take in turn.
void fixture_open(fixture *x, zkpoly_context *context, zkpoly_plan_desc desc, const char *spaces);
void fixture_close(fixture *x);
// Every byte of every buffer, gaps included. The stand-in's device memory can be read directly.
void assert_same_buffers(const fixture *x, const fixture *y);

#endif
