// bench and check as a user runs them. Times vary, so only the arithmetic on them is checked.
#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/command_runner.h"

#define HEADER "op,field,order,layout,log_n,batch,points"
#define FIRST_ROW "ntt,babybear,nr,contiguous,6,3,0"
#define SECOND_ROW "eval,bls12_381,nn,interleaved,5,2,7"

static const outcome *bench(int status, const char *table, const char *options) {
  write_file("shapes.csv", table, strlen(table));
  return run_command(status, "bench --shapes shapes.csv --runs 2 %s", options);
}

// Reads the next number in `*text`, which may follow any words.
static double next_number(const char **text) {
  const char *start = *text + strcspn(*text, "0123456789");
  *text = start + strspn(start, "0123456789.");
  return strtod(start, NULL);
}

static const char *after(const char *text, const char *part) {
  assert_contains(text, part);
  return strstr(text, part) + strlen(part);
}

static void test_every_op_is_verified_in_every_memory(void **state) {
  (void)state;
  static const char table[] = HEADER "\n" FIRST_ROW "\n" SECOND_ROW
                                     "\n"
                                     "ntt,998244353,nn,contiguous,0,1,0\n"
                                     "intt,goldilocks,rn,interleaved,6,3,0\n"
                                     "coset_ntt,bn254,nn,contiguous,6,3,0\n"
                                     "coset_intt,bw6_761,rr,contiguous,6,3,0\n"
                                     "lde4,koalabear,nr,interleaved,6,3,0\n"
                                     "open,babybear,rr,interleaved,6,3,2\n"
                                     "open,goldilocks,nn,contiguous,6,3,2\n"
                                     "open,pallas,nr,contiguous,6,3,2\n"
                                     "quotient,babybear,rr,interleaved,6,3,1\n"
                                     "copy,babybear,nn,contiguous,6,3,0\n"
                                     "add,babybear,nn,contiguous,6,3,0\n"
                                     "mul,goldilocks,nn,contiguous,6,3,0\n"
                                     "mulsub,bn254,nn,contiguous,6,3,0\n"
                                     "scale,babybear,rr,interleaved,6,3,0\n"
                                     "invert,stark252,nn,contiguous,6,3,0\n"
                                     "reorder,babybear,nr,contiguous,6,3,0\n"
                                     "transpose,babybear,nn,interleaved,6,3,0\n";
  assert_contains(bench(0, table, "")->out, "\n19 passed, 0 failed\n");
  assert_contains(bench(0, table, "--memory pinned --out-of-place")->out, "\n19 passed, 0 failed\n");
  assert_contains(bench(0, table, "--memory host --threads 1")->out, "\n19 passed, 0 failed\n");
}

static void test_spreadsheets_give_the_same_rows(void **state) {
  (void)state;
  static const char *const tables[] = {
      HEADER "\n" FIRST_ROW "\n" SECOND_ROW,
      "\xef\xbb\xbf" HEADER "\r\n" FIRST_ROW "\r\n\r\n,,,,,,\r\n" SECOND_ROW "\r\n",
      "sep=,\nSmall shapes,,\nOp,Field,Order,Layout,Log N,Batch,Points\n" FIRST_ROW ".0\n" SECOND_ROW ".0\n",
      "# sizes, small\r" HEADER "\r" FIRST_ROW "\r" SECOND_ROW "\r",
      "\"note\", Batch ,OP,field,order,layout,points,log_n\n"
      "\"a \"\"b\"\",\nc\", 3 , \"NTT\",BabyBear,nr,contiguous,,6\n,2,eval,BLS12-381,NN,Interleaved,7,0x5,,\n",
      "op;field;order;layout;log_n;batch;points;peer_ms\n"
      "ntt;babybear;nr;contiguous;6;3;0;0,25\neval;bls12_381;nn;interleaved;5;2;7;\n",
      "op\tfield\torder\tlayout\tlog_n\tbatch\tpoints\n"
      "ntt\tbabybear\tnr\tcontiguous\t6\t3\neval\tbls12_381\tnn\tinterleaved\t5\t2\t7\n",
  };
  for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
    const char *rest = after(bench(0, tables[i], "--csv")->out, HEADER ",ms\n" FIRST_ROW ",");
    assert_true(next_number(&rest) > 0);
    rest = after(rest, "\n" SECOND_ROW ",");
    assert_true(next_number(&rest) > 0);
    assert_string_equal(rest, "\n");
  }
}

static void test_bad_tables_are_refused_before_any_row_runs(void **state) {
  (void)state;
  static const struct {
    const char *table, *message;
  } cases[] = {
      {"", "has no rows"},
      {HEADER "\n", "has no rows"},
      {FIRST_ROW "\n", "line 1: no column is named op"},
      {HEADER ",batch\n", "two columns are named batch"},
      {HEADER "\n" FIRST_ROW "\nfft,babybear,nn,contiguous,6,3,0\n", "line 3: op is \"fft\""},
      {HEADER "\nlde,babybear,nn,contiguous,6,3,0\n", "ldeK"},
      {HEADER "\nntt,babybear,nn,contiguous,64,3,0\n", "log_n is 64; it must be from 0 to 32"},
      {HEADER "\nntt,babybear,nn,contiguous,6,1,024,0\n", "8 cells; the header has 7"},
      {HEADER "\nntt,babybear,nn,contiguous,6,1.024,0\n", "batch is \"1.024\""},
      {HEADER "\nntt,babybear,nn,contiguous,6,1.000,0\n", "batch is \"1.000\""},
      {HEADER "\nntt,\"=1,2\",nn,contiguous,6,1,0\n", "field is \"=1,2\""},
      {HEADER "\neval,babybear,nn,contiguous,6,3,0\n", "points is 0"},
      {HEADER "\n\"ntt,babybear\n", "line 2: a quote is never closed"},
      {HEADER ",peer_ms\n" FIRST_ROW ",1 ms\n", "peer_ms is \"1 ms\""},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const outcome *result = bench(2, cases[i].table, "");
    assert_contains(result->err, cases[i].message);
    assert_string_equal(result->out, "");
  }
  write_file("wide.csv", "\xff\xfeo\0p\0", 6);
  assert_contains(run_command(2, "bench --shapes wide.csv")->err, "UTF-8");
}

static void test_filters_choose_rows(void **state) {
  (void)state;
  static const char table[] = HEADER "\n" FIRST_ROW "\n" SECOND_ROW "\nadd,vesta,nn,contiguous,1,1,0\n";
  const char *out = bench(0, table, "--filter babybear,nr --filter vesta")->out;
  assert_contains(out, "2 passed");
  assert_null(strstr(out, "eval"));
  assert_contains(bench(2, table, "--filter pallas")->err, "matches no row");
}

static void test_ratios_and_their_geometric_mean(void **state) {
  (void)state;
  static const double peers[] = {1000, 90000};
  const char *out =
      bench(0, HEADER ",peer_ms\nntt,bn254,nn,contiguous,9,4,0,1000\nntt,bn254,nr,contiguous,9,4,0,9e4\n", "")->out;
  double ratios[2];
  for (int i = 0; i < 2; i++) {
    out = after(out, "9        4        0");
    double milliseconds = next_number(&out);
    next_number(&out);
    assert_double_equal(next_number(&out), peers[i], 0);
    ratios[i] = next_number(&out);
    assert_double_equal(ratios[i] * milliseconds, peers[i], ratios[i] * 1e-4 + milliseconds * 1e-2);
  }
  out = after(out, "bn254       contiguous      2");
  double mean = sqrt(ratios[0] * ratios[1]);
  assert_double_equal(next_number(&out), mean, 0.01 + mean / 100);
  assert_double_equal(next_number(&out), fmin(ratios[0], ratios[1]), 0);
}

static void test_a_refused_row_does_not_stop_the_rest(void **state) {
  (void)state;
  const outcome *result = bench(1, HEADER "\nntt,babybear,nn,contiguous,28,1,0\n" SECOND_ROW "\n", "");
  assert_contains(result->err, "ntt,babybear,nn,contiguous,28,1,0: ");
  assert_contains(result->out, "1 passed, 1 failed");
}

static void test_check_runs_the_main_job(void **state) {
  (void)state;
  const char *out = run_command(0, "check --modulus 12289")->out;
  assert_contains(out, "eval        12289       nn     contiguous      20       10        7");
  assert_contains(out, "4 passed, 0 failed");
}

static void test_wrong_results_fail_and_get_no_time(void **state) {
  (void)state;
  const char *idle = getenv("ZKPOLY_IDLE_LIBRARY");
  assert_int_equal(setenv("ZKPOLY_LIBRARY", idle ? idle : "", 1), 0);
  static const char table[] = HEADER "\n" FIRST_ROW "\n" SECOND_ROW "\n";
  assert_contains(bench(1, table, "--csv")->out, FIRST_ROW ",\n");
  assert_contains(bench(1, table, "--out-of-place")->out, "1 passed, 1 failed");
  assert_contains(bench(0, table, "--no-verify")->out, "unverified");
  unsetenv("ZKPOLY_LIBRARY");
}

static void test_a_budget_bounds_the_peak_on_each_device(void **state) {
  (void)state;
  static const char table[] = HEADER "\nntt,babybear,nr,contiguous,10,3,0\n";
  const char *out = bench(0, table, "--memory pinned --devices 0,0 --budget 3KiB")->out;
  assert_contains(out, "1 passed");
  if (strncmp(out, "cuda", 4) != 0) return;
  out = after(out, "peak staging on one device: ");
  assert_uint_in_range((uint64_t)next_number(&out), 1, 3072);
  assert_contains(bench(1, table, "--memory pinned --budget 100")->err, "memory_budget is 100 bytes");
  assert_contains(bench(2, table, "--devices 0,9")->err, "is 9");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(test_every_op_is_verified_in_every_memory),
      COMMAND_TEST(test_spreadsheets_give_the_same_rows),
      COMMAND_TEST(test_bad_tables_are_refused_before_any_row_runs),
      COMMAND_TEST(test_filters_choose_rows),
      COMMAND_TEST(test_ratios_and_their_geometric_mean),
      COMMAND_TEST(test_a_refused_row_does_not_stop_the_rest),
      COMMAND_TEST(test_a_budget_bounds_the_peak_on_each_device),
      COMMAND_TEST(test_check_runs_the_main_job),
      COMMAND_TEST(test_wrong_results_fail_and_get_no_time),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
