#include "tools/common/text.h"

#include <gmp.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "support/failure.h"

const char *const backend_names[] = {"auto", "cpu", "cuda", NULL};
const char *const layout_names[] = {"contiguous", "interleaved", NULL};
const char *const space_names[] = {"host", "pinned", "device", NULL};
const char *const order_names[] = {"nn", "nr", "rn", "rr", NULL};

zkpoly_status parse_choice(const char *label, const char *text, const char *const *names, uint32_t *index,
                           zkpoly_error *error) {
  char list[256] = "";
  for (uint32_t i = 0; names[i]; i++) {
    if (strcasecmp(text, names[i]) == 0) {
      *index = i;
      return ZKPOLY_OK;
    }
    size_t used = strlen(list);
    (void)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", names[i]);
  }
  return FAIL(error, ZKPOLY_BAD_OPTION, "%s is \"%.80s\"; it must be one of %s", label, text, list);
}

zkpoly_status parse_integer(const char *label, const char *text, void *value, size_t bytes, zkpoly_error *error) {
  // GMP alone would also take signs and blanks, and read a leading 0 as octal.
  bool hex = strncasecmp(text, "0x", 2) == 0;
  const char *digits = hex ? text + 2 : text;
  if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")]) {
    return FAIL(error, ZKPOLY_BAD_OPTION,
                "%s is \"%.240s\"; it must be a whole number, decimal or 0x hex, with no sign", label, text);
  }
  mpz_t number;
  mpz_init_set_str(number, digits, hex ? 16 : 10);
  bool fits = mpz_sizeinbase(number, 2) <= 8 * bytes;
  memset(value, 0, bytes);
  if (fits) mpz_export(value, NULL, -1, 1, 0, 0, number);
  mpz_clear(number);
  if (!fits) return FAIL(error, ZKPOLY_BAD_OPTION, "%s is %.240s; it must be below 2^%zu", label, text, 8 * bytes);
  return ZKPOLY_OK;
}

zkpoly_status parse_count(const char *label, const char *text, uint64_t least, uint64_t most, uint64_t *count,
                          zkpoly_error *error) {
  TRY(parse_integer(label, text, count, sizeof *count, error));
  if (*count >= least && *count <= most) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_OPTION, "%s is %.80s; it must be from %" PRIu64 " to %" PRIu64, label, text, least,
              most);
}

hex_text format_hex(const void *value, size_t bytes) {
  hex_text text;
  mpz_t number;
  mpz_init(number);
  mpz_import(number, bytes, -1, 1, 0, 0, value);
  gmp_snprintf(text.digits, sizeof text.digits, "0x%Zx", number);
  mpz_clear(number);
  return text;
}
