// What the tensor kernel asks of sm_80 and later, and the same for the stand-in driver. The host never launches that
// kernel on an older card.
#pragma once

#include "gpu/kernels/platform.cuh"

#ifdef __CUDACC__

#if __CUDA_ARCH__ >= 800
#define FROM_SM80(...) asm volatile(__VA_ARGS__)
#else
#define FROM_SM80(...) __trap()
#endif

// Hides how a value was made, so that the compiler keeps it, and keeps sums around it as they are written.
DEVICE uint32_t as_written(uint32_t value) {
  asm volatile("" : "+r"(value));
  return value;
}
DEVICE uint32_t warp_shuffle(uint32_t value, unsigned lane) { return __shfl_sync(~0u, value, lane); }
// The assembler would otherwise save a register by loading or computing a value again at every use.
DEVICE uint32_t in_register(uint32_t value) { return __shfl_xor_sync(~0u, value, 0); }
DEVICE uint32_t warp_ballot(bool condition) { return __ballot_sync(~0u, condition); }
DEVICE int leading_zeros(uint32_t x) { return __clz(x); }

DEVICE uint32_t low_halves(uint32_t a, uint32_t b) { return __byte_perm(a, b, 0x5410); }

// The left operand of warp_byte_product, from shared memory. Lane r names row r's low packet, and lane 16 + r its high.
DEVICE Packet<4> warp_load_rows(const char *packet) {
  Packet<4> x = {};
  FROM_SM80("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(x.word[0]), "=r"(x.word[1]),
            "=r"(x.word[2]), "=r"(x.word[3]) : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(packet))) : "memory");
  return x;
}

// Adds 16 rows of 32 unsigned bytes times 8 columns of 32 signed bytes. The host's version spells out who holds what.
DEVICE Packet<4> warp_byte_product(const Packet<4> &rows, uint32_t column_low, uint32_t column_high, Packet<4> sum) {
  FROM_SM80(
      "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};" : "+r"(sum.word[0]),
      "+r"(sum.word[1]), "+r"(sum.word[2]), "+r"(sum.word[3]) : "r"(rows.word[0]), "r"(rows.word[1]), "r"(rows.word[2]),
      "r"(rows.word[3]), "r"(column_low), "r"(column_high));
  return sum;
}

#else

DEVICE uint32_t as_written(uint32_t value) { return value; }
DEVICE uint32_t warp_shuffle(uint32_t value, unsigned lane) { return warp_gather({{value}})[lane].word[0]; }
DEVICE uint32_t in_register(uint32_t value) { return value; }
DEVICE uint32_t warp_ballot(bool condition) { return warp_or(uint32_t{condition} << thread_index() % 32); }
DEVICE int leading_zeros(uint32_t x) { return __builtin_clz(x); }
DEVICE uint32_t low_halves(uint32_t a, uint32_t b) { return a % 0x10000 | b << 16; }

DEVICE Packet<4> warp_load_rows(const char *packet) {
  const Packet<4> named = load_packet<4>(packet);
  const lane_words *lanes = warp_gather({{named.word[0], named.word[1], named.word[2], named.word[3]}});
  const unsigned lane = thread_index() % 32;
  Packet<4> x;
  for (int i = 0; i < 4; i++) x.word[i] = lanes[8 * i + lane / 4].word[lane % 4];
  return x;
}

// Lane 4 g + t holds words t and t + 4 of rows g and g + 8 and of column g, and those rows' sums 2 t and 2 t + 1.
DEVICE Packet<4> warp_byte_product(const Packet<4> &rows, uint32_t column_low, uint32_t column_high, Packet<4> sum) {
  const lane_words *lanes =
      warp_gather({{rows.word[0], rows.word[2], rows.word[1], rows.word[3], column_low, column_high}});
  const unsigned lane = thread_index() % 32;
  for (int i = 0; i < 4; i++) {
    for (int t = 0; t < 4; t++) {
      const auto *row = reinterpret_cast<const uint8_t *>(lanes[lane / 4 * 4 + t].word + i / 2 * 2);
      const auto *column = reinterpret_cast<const int8_t *>(lanes[(lane % 4 * 2 + i % 2) * 4 + t].word + 4);
      _Pragma("GCC unroll 8") for (int k = 0; k < 8; k++) sum.word[i] += row[k] * column[k];
    }
  }
  return sum;
}

#endif
