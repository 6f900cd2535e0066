#include "gpu/compiler/cache.h"

#include <cmocka.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const cache_key key = {{1}}, other_key = {{2}};
static char text[] = "the bytes of a kernel";
static const kernel_image image = {text, sizeof text};

// Each test runs in an empty folder, with the cache at kernels/ inside it.
static int enter_new_folder(void **state) {
  (void)state;
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/XXXXXX", getenv("TEST_TMPDIR"));
  return sodium_init() < 0 || !mkdtemp(path) || chdir(path) || setenv("ZKPOLY_CACHE", "kernels", 1);
}

static bool is_cached(const cache_key *wanted) {
  kernel_image found;
  if (!cache_read(wanted, &found)) return false;
  assert_int_equal(found.bytes, image.bytes);
  assert_memory_equal(found.data, image.data, image.bytes);
  free(found.data);
  return true;
}

static const char *only_file(const char *pattern) {
  static char path[PATH_MAX];
  glob_t found;
  assert_int_equal(glob(pattern, 0, NULL, &found), 0);
  assert_int_equal(found.gl_pathc, 1);
  (void)snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
  globfree(&found);
  return path;
}

static struct stat about(const char *path) {
  struct stat found;
  assert_int_equal(stat(path, &found), 0);
  return found;
}

static void flip_bit(const char *path, off_t at) {
  const int file = open(path, O_RDWR);
  if (file < 0) abort();
  unsigned char byte = 0;
  assert_int_equal(pread(file, &byte, 1, at), 1);
  byte ^= 1;
  assert_int_equal(pwrite(file, &byte, 1, at), 1);
  close(file);
}

static void an_image_comes_back_under_its_own_key(void **state) {
  (void)state;
  assert_false(is_cached(&key));
  cache_write(&key, image);
  assert_true(is_cached(&key));
  assert_int_equal(about("kernels").st_mode & 0777, 0700);
  assert_int_equal(about(only_file("kernels/*")).st_mode & 0777, 0600);
  assert_int_equal(rename(only_file("kernels/*"), "first"), 0);
  cache_write(&other_key, image);
  assert_int_equal(rename("first", only_file("kernels/*")), 0);
  assert_false(is_cached(&other_key));
}

static void any_damage_is_a_miss_until_the_next_write(void **state) {
  (void)state;
  cache_write(&key, image);
  const char *path = only_file("kernels/*");
  const off_t bytes = about(path).st_size;
  for (off_t at = 0; at < bytes; at++) {
    flip_bit(path, at);
    assert_false(is_cached(&key));
    cache_write(&key, image);
    assert_int_equal(truncate(path, at), 0);
    assert_false(is_cached(&key));
    cache_write(&key, image);
    assert_true(is_cached(&key));
  }
  assert_int_equal(unlink(path) || mkfifo(path, 0600), 0);
  assert_false(is_cached(&key));
}

static void a_folder_that_others_can_write_is_not_used(void **state) {
  (void)state;
  cache_write(&key, image);
  assert_int_equal(chmod("kernels", 0770), 0);
  assert_false(is_cached(&key));
  cache_write(&other_key, image);
  assert_int_equal(chmod("kernels", 0700), 0);
  assert_true(is_cached(&key));
  assert_false(is_cached(&other_key));
}

static void a_failed_write_leaves_nothing(void **state) {
  (void)state;
  cache_write(&key, image);
  const char *path = only_file("kernels/*");
  assert_int_equal(unlink(path) || mkdir(path, 0700), 0);
  cache_write(&key, image);
  assert_false(is_cached(&key));
  assert_true(S_ISDIR(about(only_file("kernels/*")).st_mode));

  assert_int_equal(setenv("ZKPOLY_CACHE", "/dev/null/kernels", 1), 0);
  cache_write(&key, image);
  assert_false(is_cached(&key));
}

static void the_default_is_the_users_cache_folder(void **state) {
  (void)state;
  char here[PATH_MAX];
  assert_non_null(getcwd(here, sizeof here));
  assert_int_equal(unsetenv("ZKPOLY_CACHE") || setenv("XDG_CACHE_HOME", "relative", 1) || setenv("HOME", here, 1), 0);
  cache_write(&key, image);
  assert_non_null(only_file(".cache/zkpoly/kernels/*"));
  assert_int_equal(setenv("XDG_CACHE_HOME", here, 1), 0);
  cache_write(&key, image);
  assert_non_null(only_file("zkpoly/kernels/*"));
}

static void a_reader_never_misses_while_others_rewrite(void **state) {
  (void)state;
  enum { WRITERS = 3, ROUNDS = 300 };
  cache_write(&key, image);
  for (unsigned writer = 0; writer < WRITERS; writer++) {
    if (fork() != 0) continue;
    for (unsigned round = 0; round < ROUNDS; round++) cache_write(&key, image);
    _exit(0);
  }
  for (unsigned finished = 0; finished < WRITERS; finished += waitpid(-1, NULL, WNOHANG) != 0) {
    assert_true(is_cached(&key));
  }
  assert_non_null(only_file("kernels/*"));
}

#define TEST(name) cmocka_unit_test_setup(name, enter_new_folder)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(an_image_comes_back_under_its_own_key),      TEST(any_damage_is_a_miss_until_the_next_write),
      TEST(a_folder_that_others_can_write_is_not_used), TEST(a_failed_write_leaves_nothing),
      TEST(the_default_is_the_users_cache_folder),      TEST(a_reader_never_misses_while_others_rewrite)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
