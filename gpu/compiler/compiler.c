#include "gpu/compiler/compiler.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "gpu/compiler/nvrtc.h"
#include "support/failure.h"

extern const char kernel_sources[];

#define FAMILY_STRING(family, KERNELS) #family,
static const char *const family_names[] = {KERNEL_FAMILIES(FAMILY_STRING)};

#define ROW_STRING(name, threads, blocks) #name ", " #threads ", " #blocks,
#define ROW_STRINGS(family, KERNELS) KERNELS(ROW_STRING)
static const char *const rows[] = {KERNEL_FAMILIES(ROW_STRINGS)};

static const char *modulus_kind(const kernel_request *request) { return request->full ? "Full" : "Spare"; }

kernel_suffix compiled_suffix(const kernel_request *request) {
  kernel_suffix suffix;
  (void)snprintf(suffix.text, sizeof suffix.text, "%u_%s", request->words, modulus_kind(request));
  return suffix;
}

// The same definitions as families.bzl gives a built-in module.
static void write_source(const kernel_request *request, char *source, size_t room) {
  (void)snprintf(source, room,
                 "#define KERNEL_FAMILY %s\n"
                 "#define KERNELS(KERNEL) KERNEL(%s)\n"
                 "#define KERNEL_WIDTH %s\n"
                 "#define KERNEL_WORDS %u\n"
                 "#define KERNEL_MODULUS %s\n"
                 "#include \"gpu/kernels/module.cu\"\n",
                 family_names[family_of(request->name)], rows[request->name], compiled_suffix(request).text,
                 request->words, modulus_kind(request));
}

// Returns what follows the text.
static const char *absorb(crypto_generichash_state *state, const char *text) {
  const size_t bytes = strlen(text) + 1;
  crypto_generichash_update(state, (const unsigned char *)text, bytes);
  return text + bytes;
}

static cache_key key_of(const nvrtc *compiler, const nvrtc_input *input) {
  cache_key key;
  crypto_generichash_state state;
  const unsigned numbers[] = {(unsigned)compiler->version, input->architecture};
  crypto_generichash_init(&state, NULL, 0, sizeof key.bytes);
  crypto_generichash_update(&state, (const unsigned char *)numbers, sizeof numbers);
  (void)absorb(&state, input->source);
  for (const char *name = input->headers; *name;) name = absorb(&state, absorb(&state, name));
  crypto_generichash_final(&state, key.bytes, sizeof key.bytes);
  return key;
}

zkpoly_status compile_kernel(const kernel_request *request, kernel_image *image, zkpoly_error *error) {
  nvrtc compiler;
  TRY(nvrtc_load(&compiler, error));
  if (sodium_init() < 0) return FAIL(error, ZKPOLY_SYSTEM_ERROR, "libsodium did not start");
  char source[1024];
  write_source(request, source, sizeof source);
  const nvrtc_input input = {source, kernel_sources, request->architecture};
  const cache_key key = key_of(&compiler, &input);
  if (cache_read(&key, image)) return ZKPOLY_OK;
  TRY(nvrtc_compile(&compiler, &input, image, error));
  cache_write(&key, *image);
  return ZKPOLY_OK;
}
