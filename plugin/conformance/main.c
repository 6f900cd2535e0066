// Runs the conformance suite against the library that ZKPOLY_LIBRARY names.
#include <cmocka.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <zkpoly_loader.h>

#include "plugin/conformance/suite.h"
#include "plugin/conformance/tests.h"

static const char usage[] =
    "usage: conformance [OPTION]...\n"
    "  --backend cpu|cuda|stand-in  default cpu; stand-in is cuda with the stand-in driver on LD_LIBRARY_PATH\n"
    "  --level sample|quick|full    default quick; sample is small enough for compute-sanitizer\n"
    "  --optional                   skip every test, rather than fail, when there is no GPU\n"
    "  --filter, --skip PATTERN     run only, or leave out, the tests whose names match\n"
    "  --field PATTERN              only the fields whose labels match\n"
    "  --task N                     only that task of a test, as a failure names it\n"
    "  --seed N                     other random cases\n"
    "  --threads N                  cases at once; default: the processors available\n"
    "ZKPOLY_KZG names a folder of EIP-7594 vectors for the test kzg.\n";

#define LIST_TEST(name) {#name, test_##name},
static const struct {
  const char *name;
  void (*run)(void);
} tests[] = {CONFORMANCE_TESTS(LIST_TEST)};

static unsigned started, passed;
static bool optional;
static uint64_t threads;

static void run_named(void **state) {
  started++;
  for (unsigned index = 0; index < COUNT_OF(tests); index++) {
    if (tests[index].name == *state) tests[index].run();
  }
  passed++;
}

static bool parse_number(const char *text, uint64_t *value) {
  char *end = NULL;
  *value = strtoull(text, &end, 0);
  return end != text && !*end;
}

static bool apply_option(int letter, const char *text) {
  switch (letter) {
    case 'b':
      suite.backend = strcmp(text, "cpu") == 0 ? ZKPOLY_BACKEND_CPU : ZKPOLY_BACKEND_CUDA;
      suite.stand_in = strcmp(text, "stand-in") == 0;
      return suite.backend == ZKPOLY_BACKEND_CPU || suite.stand_in || strcmp(text, "cuda") == 0;
    case 'l':
      suite.effort = strcmp(text, "sample") == 0 ? EFFORT_SAMPLE : EFFORT_QUICK;
      if (strcmp(text, "full") == 0) suite.effort = EFFORT_FULL;
      return suite.effort != EFFORT_QUICK || strcmp(text, "quick") == 0;
    case 'o':
      return optional = true;
    case 'f':
      cmocka_set_test_filter(text);
      return true;
    case 'k':
      cmocka_set_skip_filter(text);
      return true;
    case 'F':
      suite.field = text;
      return true;
    case 't':
      return parse_number(text, &suite.only_task);
    case 's':
      return parse_number(text, &suite.seed);
    case 'T':
      return parse_number(text, &threads);
    default:
      return false;
  }
}

static bool parse_options(int count, char **arguments) {
  static const struct option options[] = {
      {"backend", required_argument, NULL, 'b'}, {"level", required_argument, NULL, 'l'},
      {"optional", no_argument, NULL, 'o'},      {"filter", required_argument, NULL, 'f'},
      {"skip", required_argument, NULL, 'k'},    {"field", required_argument, NULL, 'F'},
      {"task", required_argument, NULL, 't'},    {"seed", required_argument, NULL, 's'},
      {"threads", required_argument, NULL, 'T'}, {0}};
  suite =
      (suite_settings){.backend = ZKPOLY_BACKEND_CPU, .effort = EFFORT_QUICK, .field = "*", .only_task = EVERY_TASK};
  for (int letter; (letter = getopt_long(count, arguments, "", options, NULL)) != -1;) {
    if (!apply_option(letter, optarg)) return false;
  }
  if (suite.stand_in && suite.effort == EFFORT_QUICK) suite.effort = EFFORT_STAND_IN;
  return optind == count;
}

static bool open_backend(zkpoly_error *error) {
  zkpoly_context_desc desc = {.size = sizeof desc, .backend = suite.backend};
  zkpoly_context_info info = {.size = sizeof info};
  zkpoly_status status = suite.api->context_create(&desc, &suite.context, error);
  if (optional && (status == ZKPOLY_NO_DRIVER || status == ZKPOLY_NO_DEVICE)) {
    printf("skipping every test: %s\n", error->message);
    return true;
  }
  if (status != ZKPOLY_OK || suite.api->context_info(suite.context, &info, error) != ZKPOLY_OK) return false;
  printf("zkpoly %s on %s\n", suite.api->release, info.description);
  return true;
}

static int run_suite(void) {
  struct CMUnitTest listed[COUNT_OF(tests)];
  for (unsigned index = 0; index < COUNT_OF(tests); index++) {
    listed[index] = (struct CMUnitTest){tests[index].name, run_named, begin_test, end_test, (void *)tests[index].name};
  }
  int failed = cmocka_run_group_tests_name("conformance", listed, NULL, NULL);
  printf("%u passed, %d failed, %u skipped\n", passed, failed, started - passed - (unsigned)failed);
  return failed || !started;
}

int main(int count, char **arguments) {
  if (!parse_options(count, arguments)) {
    (void)fputs(usage, stderr);
    return 2;
  }
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  zkpoly_error error = {"cannot make the fields"};
  thread_pool *reference_pool = NULL;
  suite.api = zkpoly_load(&error);
  if (!suite.api || pool_create((unsigned)threads, &suite.pool, &error) != ZKPOLY_OK ||
      pool_create(0, &reference_pool, &error) != ZKPOLY_OK || !open_backend(&error) ||
      !specimens_create(suite.api, reference_pool)) {
    (void)fprintf(stderr, "conformance: %s\n", error.message);
    return 1;
  }
  int status = run_suite();
  specimens_destroy(suite.api);
  suite.api->context_destroy(suite.context);
  pool_destroy(reference_pool);
  pool_destroy(suite.pool);
  return status;
}
