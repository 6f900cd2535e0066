// Tests the library that ZKPOLY_LIBRARY names as a guest in a process with threads, children and CUDA of its own.
#include <cmocka.h>
#include <getopt.h>
#include <malloc.h>
#include <unistd.h>
#include <zkpoly_loader.h>

#include "plugin/hosting/host.h"

enum { CHILD_SECONDS = 300 };

static const char usage[] =
    "usage: hosting [OPTION]...\n"
    "  --backend cpu|cuda|stand-in  default cpu; stand-in is cuda with the stand-in driver on LD_LIBRARY_PATH\n"
    "  --filter, --skip PATTERN     run only, or leave out, the tests whose names match\n"
    "  --cycles N                   of the soak; default 10000 on a GPU, else 200\n";

static const char *child;

static bool parse_options(int count, char **arguments) {
  static const struct option options[] = {
      {"backend", required_argument, NULL, 'b'}, {"filter", required_argument, NULL, 'f'},
      {"skip", required_argument, NULL, 'k'},    {"cycles", required_argument, NULL, 'n'},
      {"child", required_argument, NULL, 'c'},   {0}};
  host.backend_name = "cpu";
  for (int letter; (letter = getopt_long(count, arguments, "", options, NULL)) != -1;) {
    if (letter == 'b') host.backend_name = optarg;
    if (letter == 'f') cmocka_set_test_filter(optarg);
    if (letter == 'k') cmocka_set_skip_filter(optarg);
    if (letter == 'n') host.cycles = strtoull(optarg, NULL, 10);
    if (letter == 'c') child = optarg;
    if (letter == '?') return false;
  }
  host.real_gpu = strcmp(host.backend_name, "cuda") == 0;
  host.backend = host.real_gpu || strcmp(host.backend_name, "stand-in") == 0 ? ZKPOLY_BACKEND_CUDA : ZKPOLY_BACKEND_CPU;
  if (!host.cycles) host.cycles = host.real_gpu ? 10000 : 200;
  return optind == count && (host.backend == ZKPOLY_BACKEND_CUDA || strcmp(host.backend_name, "cpu") == 0);
}

static int run_child(void) {
  (void)alarm(CHILD_SECONDS);
#define RUN_IF_NAMED(name) \
  if (strcmp(child, #name) == 0) return name(), EXIT_SUCCESS;
  HOSTING_CHILDREN(RUN_IF_NAMED)
  return EXIT_FAILURE;
}

int main(int count, char **arguments) {
  host.library = getenv("ZKPOLY_LIBRARY");
  if (!parse_options(count, arguments) || !host.library) {
    (void)fputs(usage, stderr);
    return 2;
  }
  // Each further arena adds 2 KB to the heap, at no set time, which is too much beside a short soak's allowance.
  if (!host.real_gpu) (void)mallopt(M_ARENA_MAX, 1);
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  zkpoly_error error;
  host.api = zkpoly_load(&error);
  check_that(host.api, error.message, __FILE__, __LINE__);
  if (child) return run_child();
  start_cuda();
#define LIST_TEST(name) cmocka_unit_test(name),
  const struct CMUnitTest tests[] = {HOSTING_TESTS(LIST_TEST)};
  return cmocka_run_group_tests_name("hosting", tests, NULL, NULL);
}
