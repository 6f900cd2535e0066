#include "fields/builtin.h"

#include <stddef.h>

// A curve's name means its scalar field, so "pallas" is the field that Vesta is defined over, and the other way round.
static const builtin_field builtins[] = {
    {.name = "babybear",
     .modulus = {{0x78000001}},
     .generator = 31,
     .polynomial = {[4] = {-11}, [5] = {-2}, [8] = {-11}}},
    {.name = "koalabear",
     .modulus = {{0x7f000001}},
     .generator = 3,
     .polynomial = {[4] = {-3}, [5] = {-1, 0, 1}, [8] = {-3}}},
    {.name = "goldilocks",
     .modulus = {{0xffffffff00000001}},
     .generator = 7,
     .polynomial = {[2] = {-7}, [3] = {-1, -1}, [5] = {-3}}},
    {.name = "bn254",
     .modulus = {{0x43e1f593f0000001, 0x2833e84879b97091, 0xb85045b68181585d, 0x30644e72e131a029}},
     .generator = 5},
    {.name = "bls12_381",
     .modulus = {{0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805, 0x73eda753299d7d48}},
     .generator = 7},
    {.name = "bls12_377",
     .modulus = {{0xa11800000000001, 0x59aa76fed0000001, 0x60b44d1e5c37b001, 0x12ab655e9a2ca556}},
     .generator = 22},
    {.name = "pallas", .modulus = {{0x8c46eb2100000001, 0x224698fc0994a8dd, 0x0, 0x4000000000000000}}, .generator = 5},
    {.name = "vesta", .modulus = {{0x992d30ed00000001, 0x224698fc094cf91b, 0x0, 0x4000000000000000}}, .generator = 5},
    {.name = "stark252", .modulus = {{0x1, 0x0, 0x0, 0x800000000000011}}, .generator = 3},
    {.name = "bw6_761",
     .modulus = {{0x8508c00000000001, 0x170b5d4430000000, 0x1ef3622fba094800, 0x1a22d9f300f5138f, 0xc63b05c06ca1493b,
                  0x1ae3a4617c510ea}},
     .generator = 15},
    // QM31 has the basis 1, i, u, iu, where i^2 = -1 and u^2 = 2 + i.
    {.name = "mersenne31",
     .modulus = {{0x7fffffff}},
     .generator = 7,
     .polynomial = {[2] = {1}, [3] = {-5}},
     .quartic_table = {{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}},
                       {{0, 1}, {-1}, {0, 0, 0, 1}, {0, 0, -1}},
                       {{0, 0, 1}, {0, 0, 0, 1}, {2, 1}, {-1, 2}},
                       {{0, 0, 0, 1}, {0, 0, -1}, {-1, 2}, {-2, -1}}}},
};

enum { BUILTIN_COUNT = sizeof builtins / sizeof builtins[0] };

const char *field_builtin_name(unsigned index) { return index < BUILTIN_COUNT ? builtins[index].name : NULL; }

// Not tolower, which follows the host's locale.
static int canonical_letter(char letter) {
  if (letter == '-') return '_';
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

const builtin_field *builtin_with_name(const char *name) {
  for (unsigned index = 0; index < BUILTIN_COUNT; index++) {
    const char *known = builtins[index].name;
    for (size_t at = 0; canonical_letter(name[at]) == known[at]; at++) {
      if (!known[at]) return &builtins[index];
    }
  }
  return NULL;
}

const builtin_field *builtin_with_modulus(element modulus) {
  for (unsigned index = 0; index < BUILTIN_COUNT; index++) {
    if (element_equal(builtins[index].modulus, modulus)) return &builtins[index];
  }
  return NULL;
}
