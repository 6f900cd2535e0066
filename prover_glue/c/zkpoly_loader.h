/* Opens libzkpoly.so at run time. C99 or C++, header only; before glibc 2.34, link with -ldl. */
#ifndef ZKPOLY_LOADER_H
#define ZKPOLY_LOADER_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "zkpoly.h"

static inline const zkpoly_api *zkpoly_loader_refuse(zkpoly_error *error, const char *path, const char *reason) {
  if (error) {
    (void)snprintf(error->message, sizeof error->message,
                   "cannot load %.130s: %.180s. Install it with `./dev bazel run //:install -- PREFIX` in a zkpoly "
                   "checkout, then set ZKPOLY_LIBRARY=PREFIX/lib/libzkpoly.so or add PREFIX/lib to LD_LIBRARY_PATH",
                   path, reason);
  }
  return NULL;
}

/* Opens the library at `path`, for the rest of the process. Returns null, with a message, if that fails. */
static inline const zkpoly_api *zkpoly_load_from(const char *path, zkpoly_error *error) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return zkpoly_loader_refuse(error, path, dlerror());

  /* ISO C has no cast from an object pointer to a function pointer. */
  void *symbol = dlsym(library, "zkpoly_get_api");
  zkpoly_get_api_function get_api = NULL;
  memcpy((void *)&get_api, (const void *)&symbol, sizeof get_api);

  const zkpoly_api *api = get_api ? get_api(ZKPOLY_API_VERSION) : NULL;
  if (api) return api;
  dlclose(library);
  return zkpoly_loader_refuse(error, path,
                              get_api ? "it is older than this program's zkpoly.h" : "it has no zkpoly_get_api");
}

/* Opens the file that ZKPOLY_LIBRARY names or, if that is unset or empty, libzkpoly.so on the loader's path. */
static inline const zkpoly_api *zkpoly_load(zkpoly_error *error) {
  const char *path = getenv("ZKPOLY_LIBRARY");
  return zkpoly_load_from(path && *path ? path : "libzkpoly.so", error);
}

#endif
