// Wrong calls, bad files, and what becomes of OUT.
#include <cmocka.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/command_runner.h"

// The transform of x is the powers of Plonky3's root.
static const uint32_t monomial[] = {0, 1, 0, 0}, powers[] = {1, 1728404513, 2013265920, 284861408};
static const char previous[] = "previous contents";

static void test_wrong_calls_name_the_cause_and_keep_out(void **state) {
  (void)state;
  static const struct {
    const char *arguments, *message;
  } cases[] = {
      {"", "info, check, bench, ntt, lde, eval"},
      {"fft in out", "\"fft\""},
      {"info extra", "\"extra\""},
      {"info --backend gpu", "auto, cpu, cuda"},
      {"check --devices 0,", "--devices is \"0,\""},
      {"check --devices -1", "such as 0,1"},
      {"check --devices 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0", "up to 16"},
      {"bench --budget 0", "--budget is \"0\""},
      {"bench --budget 1.5GiB", "whole number"},
      {"bench --budget 17179869184G", "below 2^63"},
      {"ntt in out", "--field NAME or --modulus P"},
      {"ntt --field babybear out", "IN and OUT"},
      {"ntt --field babybear in out --batch", "--batch takes a value"},
      {"ntt --field babybear --verify=no in out", "--verify takes no value"},
      {"ntt --field babybear --fast in out", "no option --fast"},
      {"ntt --field babybear --blowup 2 in out", "ntt has no option --blowup"},
      {"ntt --field babybear --modulus 17 in out", "only one"},
      {"ntt --field pandabear in out", "pandabear"},
      {"ntt --modulus babybear in out", "must be a prime"},
      {"ntt --modulus 4293918722 in out", "not an odd prime"},
      {"ntt --modulus 21 in out", "prime"},
      {"ntt --field babybear --batch 0 in out", "--batch is 0"},
      {"ntt --field babybear --batch -1 in out", "no sign"},
      {"ntt --field babybear --batch 2x in out", "\"2x\""},
      {"ntt --field babybear --batch 18446744073709551617 in out", "below 2^64"},
      {"ntt --field babybear --batch 3 in out", "4 are left over at byte 12"},
      {"ntt --field babybear --order nx in out", "nn, nr, rn, rr"},
      {"ntt --field babybear --root 5 in out", "root"},
      {"ntt --field babybear --shift 0 in out", "shift"},
      {"ntt --field babybear --shift 0x78000002 in out", "below the modulus"},
      {"ntt --field babybear missing out", "cannot read missing"},
      {"ntt --field babybear . out", "not a regular file"},
      {"ntt --field babybear empty out", "1 x 0 elements"},
      {"ntt --field babybear three out", "power of two"},
      {"ntt --field babybear ragged out", "3 are left over at byte 12"},
      {"ntt --field babybear unreduced out", "element 2, at byte 8, is 0x78000001"},
      {"lde --field babybear in out", "--blowup K"},
      {"lde --field babybear --blowup 3 in out", "blowup"},
      {"lde --field babybear --blowup 0x4000000 in out", "27"},
      {"eval --field babybear in out", "--points FILE"},
      {"eval --field babybear --points in --shift 3 in out", "--from-values"},
      {"eval --field babybear --points unreduced in out", "unreduced: element 2"},
      {"eval --field babybear --points three --extension 4 in out", "--extension 4"},
  };
  write_file("in", monomial, sizeof monomial);
  write_file("empty", monomial, 0);
  write_file("three", monomial, 12);
  write_file("ragged", monomial, 15);
  write_file("unreduced", (uint32_t[]){0, 0x78000000, 0x78000001, 0}, 16);
  write_file("out", previous, sizeof previous);
  size_t files = count_files();
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_contains(run_command(2, "%s", cases[i].arguments)->err, cases[i].message);
    assert_file_equal("out", previous, sizeof previous);
    assert_int_equal(count_files(), files);
  }
}

static void test_failed_write_keeps_out(void **state) {
  (void)state;
  static const uint32_t zeros[1024];
  write_file("in", zeros, sizeof zeros);
  write_file("out", previous, sizeof previous);
  assert_contains(run_command(1, "ntt --field babybear in absent/out")->err, "cannot write absent/out");

  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof zeros - 1, usual.rlim_max}), 0);
  (void)signal(SIGXFSZ, SIG_IGN);
  assert_contains(run_command(1, "ntt --field babybear in out")->err, "cannot write out");
  (void)signal(SIGXFSZ, SIG_DFL);
  run_command(-SIGXFSZ, "ntt --field babybear in out");
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
  assert_file_equal("out", previous, sizeof previous);
  assert_int_equal(count_files(), 2);
}

static void test_out_may_be_in_and_keeps_its_link_and_mode(void **state) {
  (void)state;
  write_file("data", monomial, sizeof monomial);
  assert_int_equal(chmod("data", 0640), 0);
  assert_int_equal(symlink("data", "link"), 0);
  run_command(0, "ntt --field babybear data link");
  assert_file_equal("data", powers, sizeof powers);
  struct stat about;
  assert_int_equal(stat("data", &about), 0);
  assert_int_equal(about.st_mode & ACCESSPERMS, 0640);
}

static void test_out_may_be_standard_output(void **state) {
  (void)state;
  write_file("in", monomial, sizeof monomial);
  assert_memory_equal(run_command(0, "ntt --field babybear in /dev/stdout")->out, powers, sizeof powers);
}

static void test_help_lists_each_verbs_own_options(void **state) {
  (void)state;
  assert_contains(run_command(0, "--help")->out, "evaluate polynomials");
  static const char *const verbs[] = {"info", "check", "bench", "ntt", "lde", "eval"};
  for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
    const char *help = run_command(0, "%s --help", verbs[i])->out;
    assert_contains(help, "--backend");
    assert_int_equal(strstr(help, "--inverse") != NULL, strcmp(verbs[i], "ntt") == 0);
  }
}

static void test_without_a_gpu_cuda_fails_and_info_says_why(void **state) {
  (void)state;
  const char *info = run_command(0, "info")->out;
  assert_contains(info, "backend  cpu");
  assert_contains(info, "unusable: ");
  assert_contains(info, "goldilocks    64      8           32        0x7  0xffffffff00000001");
  write_file("in", monomial, sizeof monomial);
  run_command(1, "ntt --backend cuda --field babybear in out");
  assert_int_equal(count_files(), 1);
}

static void test_missing_library_says_how_to_install(void **state) {
  (void)state;
  setenv("ZKPOLY_LIBRARY", "/absent/libzkpoly.so", 1);
  const char *message = run_command(1, "info")->err;
  assert_contains(message, "/absent/libzkpoly.so");
  assert_contains(message, "//:install");
  setenv("ZKPOLY_LIBRARY", "libm.so.6", 1);
  assert_contains(run_command(1, "info")->err, "no zkpoly_get_api");
  unsetenv("ZKPOLY_LIBRARY");
}

int main(void) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(test_wrong_calls_name_the_cause_and_keep_out),
      COMMAND_TEST(test_failed_write_keeps_out),
      COMMAND_TEST(test_out_may_be_in_and_keeps_its_link_and_mode),
      COMMAND_TEST(test_out_may_be_standard_output),
      COMMAND_TEST(test_help_lists_each_verbs_own_options),
      COMMAND_TEST(test_without_a_gpu_cuda_fails_and_info_says_why),
      COMMAND_TEST(test_missing_library_says_how_to_install),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
