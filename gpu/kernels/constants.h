// What a kernel knows of its field. It travels with the arguments, which puts it in the constant bank.
#ifndef ZKPOLY_GPU_KERNELS_CONSTANTS_H
#define ZKPOLY_GPU_KERNELS_CONSTANTS_H

#include <stdint.h>

#define KERNEL_MAX_WORDS 24

// The build sets this to a kernel's own words. An array that ends the arguments and is sized by it is then only as long
// as that kernel needs, which shortens the launch.
#ifndef KERNEL_WORDS
#define KERNEL_WORDS KERNEL_MAX_WORDS
#endif

// The widest access that an element of so many words divides into.
#define PACKET_WORDS(words) ((words) % 4 == 0 ? 4 : (words) % 2 == 0 ? 2 : 1)
#define PACKET_BYTES_OF(bytes) (4 * PACKET_WORDS((bytes) / 4))

// R is the Montgomery radix: 2 to the element's size in bits.
typedef struct field_constants {
  uint32_t modulus[KERNEL_MAX_WORDS];
  uint32_t radix[KERNEL_MAX_WORDS];         // R mod p
  uint32_t radix_squared[KERNEL_MAX_WORDS]; // R^2 mod p
  uint32_t negated_inverse[2];              // -1 / p mod 2^64
  uint32_t negated_modulus[2];              // -p mod 2^64
  uint32_t unit_quotient[2];                // R / p rounded down, for a single word
} field_constants;

#endif
