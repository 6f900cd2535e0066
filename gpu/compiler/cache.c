// A file is named by its key, and holds a digest of the key and the image, then the image.
#include "gpu/compiler/cache.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { DIGEST_BYTES = crypto_generichash_BYTES, MOST_FILE_BYTES = 64 << 20 };

typedef struct file_name {
  char text[2 * sizeof(cache_key) + 1];
} file_name;

static file_name name_of(const cache_key *key) {
  file_name name;
  sodium_bin2hex(name.text, sizeof name.text, key->bytes, sizeof key->bytes);
  return name;
}

static void digest_of(const cache_key *key, kernel_image image, unsigned char *digest) {
  crypto_generichash(digest, DIGEST_BYTES, image.data, image.bytes, key->bytes, sizeof key->bytes);
}

static bool choose_folder(char path[PATH_MAX]) {
  static const struct {
    const char *variable, *below;
  } places[] = {{"ZKPOLY_CACHE", ""}, {"XDG_CACHE_HOME", "/zkpoly/kernels"}, {"HOME", "/.cache/zkpoly/kernels"}};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    const char *root = secure_getenv(places[i].variable);
    // The XDG specification says to ignore a relative path.
    if (root && (i ? *root == '/' : *root)) return snprintf(path, PATH_MAX, "%s%s", root, places[i].below) < PATH_MAX;
  }
  return false;
}

static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    (void)mkdir(path, S_IRWXU);
    *slash = '/';
  }
  (void)mkdir(path, S_IRWXU);
}

// Whoever else could write here could choose the code that runs on this user's data.
static bool is_private(int descriptor, struct stat *about) {
  return fstat(descriptor, about) == 0 && about->st_uid == geteuid() && !(about->st_mode & (S_IWGRP | S_IWOTH));
}

// Negative if there is none to trust.
static int open_folder(bool create) {
  char path[PATH_MAX];
  if (!choose_folder(path)) return -1;
  if (create) make_folders(path);
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct stat about;
  if (folder < 0 || is_private(folder, &about)) return folder;
  close(folder);
  return -1;
}

static bool read_file(int file, const cache_key *key, kernel_image *image) {
  struct stat about;
  if (!is_private(file, &about) || about.st_size <= DIGEST_BYTES || about.st_size > MOST_FILE_BYTES) return false;
  const size_t bytes = (size_t)about.st_size - DIGEST_BYTES;
  const kernel_image found = {malloc(bytes), bytes};
  unsigned char stored[DIGEST_BYTES], digest[DIGEST_BYTES];
  const struct iovec parts[] = {{stored, sizeof stored}, {found.data, found.bytes}};
  if (found.data && readv(file, parts, 2) == about.st_size) {
    digest_of(key, found, digest);
    if (memcmp(stored, digest, sizeof digest) == 0) {
      *image = found;
      return true;
    }
  }
  free(found.data);
  return false;
}

bool cache_read(const cache_key *key, kernel_image *image) {
  const int folder = open_folder(false);
  if (folder < 0) return false;
  const int file = openat(folder, name_of(key).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  close(folder);
  if (file < 0) return false;
  const bool found = read_file(file, key, image);
  close(file);
  return found;
}

// The digest exposes a file that a crash left short, so nothing need be flushed.
void cache_write(const cache_key *key, kernel_image image) {
  const int folder = open_folder(true);
  if (folder < 0) return;
  cache_key random;
  randombytes_buf(&random, sizeof random);
  const file_name draft = name_of(&random);
  const int file = openat(folder, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file >= 0) {
    unsigned char digest[DIGEST_BYTES];
    digest_of(key, image, digest);
    const struct iovec parts[] = {{digest, sizeof digest}, {image.data, image.bytes}};
    const bool written = writev(file, parts, 2) == (ssize_t)(sizeof digest + image.bytes);
    if (close(file) != 0 || !written || renameat(folder, draft.text, folder, name_of(key).text) != 0) {
      (void)unlinkat(folder, draft.text, 0);
    }
  }
  close(folder);
}
