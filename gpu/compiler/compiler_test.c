// With the real NVRTC, which needs no GPU.
#include "gpu/compiler/compiler.h"

#include <cmocka.h>
#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static zkpoly_error error;

static void assert_compiles(kernel_request request) {
  static const char *const names[] = {KERNEL_FAMILIES(KERNEL_STRINGS)};
  kernel_image image;
  if (compile_kernel(&request, &image, &error) != ZKPOLY_OK) fail_msg("%s: %s", names[request.name], error.message);
  char symbol[96];
  (void)snprintf(symbol, sizeof symbol, "zkpoly_%s_%s", names[request.name], compiled_suffix(&request).text);
  assert_int_equal(((const Elf64_Ehdr *)image.data)->e_machine, EM_CUDA);
  assert_non_null(memmem(image.data, image.bytes, symbol, strlen(symbol) + 1));
  free(image.data);
}

// Of the one file that is expected to be there. A rewritten file has a new one.
static ino_t cached_inode(off_t cut_to) {
  glob_t found;
  struct stat about;
  assert_int_equal(glob("kernels/*", 0, NULL, &found), 0);
  assert_int_equal(found.gl_pathc, 1);
  assert_int_equal(stat(found.gl_pathv[0], &about), 0);
  if (cut_to) assert_int_equal(truncate(found.gl_pathv[0], cut_to), 0);
  globfree(&found);
  return about.st_ino;
}

static void a_kernel_is_compiled_again_only_if_damaged_or_different(void **state) {
  (void)state;
  const kernel_request request = {KERNEL_power_table, 6, false, 90};
  assert_compiles(request);
  const ino_t first = cached_inode(0);
  assert_compiles(request);
  assert_int_equal(cached_inode(1000), first);
  assert_compiles(request);
  assert_int_not_equal(cached_inode(0), first);

  assert_compiles((kernel_request){KERNEL_power_table, 6, false, 75});
  assert_compiles((kernel_request){KERNEL_power_table, 6, true, 90});
  assert_compiles((kernel_request){KERNEL_power_table, 24, true, 90});
  glob_t found;
  assert_int_equal(glob("kernels/*", 0, NULL, &found), 0);
  assert_int_equal(found.gl_pathc, 4);
  globfree(&found);
}

static void every_kernel_that_any_prime_may_need_compiles(void **state) {
  (void)state;
  for (gpu_kernel_name name = 0; name < KERNEL_COUNT; name++) {
    const gpu_family family = family_of(name);
    if (family != FAMILY_matrix && family != FAMILY_pointwise && family != FAMILY_transform) continue;
    assert_compiles((kernel_request){name, 4, true, 90});
  }
  assert_compiles((kernel_request){KERNEL_pointwise_binomial, 1, true, 90});
}

static void failures_say_why(void **state) {
  (void)state;
  kernel_image image;
  const kernel_request request = {KERNEL_power_table, 6, false, 999};
  assert_int_equal(compile_kernel(&request, &image, &error), ZKPOLY_SYSTEM_ERROR);
  assert_non_null(strstr(error.message, "sm_999"));
  assert_int_equal(setenv("ZKPOLY_NVRTC", "libm.so.6", 1), 0);
  assert_int_equal(compile_kernel(&request, &image, &error), ZKPOLY_UNSUPPORTED);
  assert_non_null(strstr(error.message, "lacks nvrtcVersion"));
  assert_int_equal(setenv("ZKPOLY_NVRTC", "./absent.so", 1), 0);
  assert_int_equal(compile_kernel(&request, &image, &error), ZKPOLY_UNSUPPORTED);
  assert_non_null(strstr(error.message, "needs NVRTC"));
  assert_non_null(strstr(error.message, "absent.so"));
}

static int enter_scratch(void **state) {
  (void)state;
  const char *scratch = getenv("TEST_TMPDIR");
  return !scratch || chdir(scratch) || setenv("ZKPOLY_CACHE", "kernels", 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_kernel_is_compiled_again_only_if_damaged_or_different),
                                     cmocka_unit_test(every_kernel_that_any_prime_may_need_compiles),
                                     cmocka_unit_test(failures_say_why)};
  return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
