// Brings a tensor instruction's operands from shared memory, and does the same for the stand-in driver.
#pragma once

#include "gpu/kernels/platform.cuh"

// Each lane names 16 bytes. Lane 4 g + t gets word t of those of lanes g, g + 8, g + 16 and g + 24.
DEVICE Packet<4> warp_load_rows(const void *packet) {
  Packet<4> x;
#ifdef __CUDACC__
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(x.word[0]), "=r"(x.word[1]), "=r"(x.word[2]), "=r"(x.word[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(packet)))
               : "memory");
#else
  const Packet<4> named = load_packet<4>(packet);
  const lane_words *lanes = warp_gather({{named.word[0], named.word[1], named.word[2], named.word[3]}});
  const unsigned lane = thread_index() % 32;
  for (int i = 0; i < 4; i++) x.word[i] = lanes[8 * i + lane / 4].word[lane % 4];
#endif
  return x;
}

// The assembler would otherwise save a register by loading or computing a value again at every use.
DEVICE uint32_t in_register(uint32_t value) { return warp_shuffle_xor(value, 0); }
