// Unsigned integers of N 32-bit words, lowest first, and their way to and from memory.
#pragma once

#include "gpu/kernels/constants.h"
#include "gpu/kernels/platform.cuh"

template <int N>
struct Words {
  static constexpr int PACKET = PACKET_WORDS(N);

  uint32_t word[N];

  static DEVICE Words from(const uint32_t *words) {
    Words x;
    UNROLLED for (int i = 0; i < N; i++) x.word[i] = words[i];
    return x;
  }

  // From packets of Size words that lie `pitch` bytes apart.
  template <int Size, Cache Hint>
  static DEVICE Words gather(const void *address, uint32_t pitch) {
    Words x;
    UNROLLED for (int i = 0; i < N / Size; i++) {
      Packet<Size> packet = load_packet<Size, Hint>(static_cast<const char *>(address) + i * pitch);
      UNROLLED for (int k = 0; k < Size; k++) x.word[i * Size + k] = packet.word[k];
    }
    return x;
  }

  template <int Size, Cache Hint>
  DEVICE void scatter(void *address, uint32_t pitch) const {
    UNROLLED for (int i = 0; i < N / Size; i++) {
      Packet<Size> packet;
      UNROLLED for (int k = 0; k < Size; k++) packet.word[k] = word[i * Size + k];
      store_packet<Size, Hint>(static_cast<char *>(address) + i * pitch, packet);
    }
  }

  // A caller's wide elements may be aligned to only 8 bytes.
  template <Cache Hint = Cache::Default>
  static DEVICE Words load(const void *address) {
    if constexpr (PACKET == 4)
      if (reinterpret_cast<uintptr_t>(address) % 16) return gather<2, Hint>(address, 8);
    return gather<PACKET, Hint>(address, 4 * PACKET);
  }

  template <Cache Hint = Cache::Default>
  DEVICE void store(void *address) const {
    if constexpr (PACKET == 4)
      if (reinterpret_cast<uintptr_t>(address) % 16) return scatter<2, Hint>(address, 8);
    scatter<PACKET, Hint>(address, 4 * PACKET);
  }

  // Modulo 2^(32 N).
  DEVICE Words operator+(Words other) const {
    Carry carry;
    UNROLLED for (int i = 0; i < N; i++) other.word[i] = carry.add(word[i], other.word[i], i == 0);
    return other;
  }

  DEVICE Words plus(Words other, uint32_t &overflow) const {
    Carry carry;
    UNROLLED for (int i = 0; i < N; i++) other.word[i] = carry.add(word[i], other.word[i], i == 0);
    overflow = carry.add(0, 0, false);
    return other;
  }

  DEVICE Words operator-(const Words &other) const {
    uint32_t borrow;
    return minus(other, borrow);
  }

  // `borrow` becomes all ones if the difference wrapped, else 0.
  DEVICE Words minus(Words other, uint32_t &borrow) const {
    Carry carry;
    UNROLLED for (int i = 0; i < N; i++) other.word[i] = carry.subtract(word[i], other.word[i], i == 0);
    borrow = carry.subtract(0, 0, false);
    return other;
  }
};

// A sum of up to 2^32 full products. Even and odd word positions have separate accumulators, which keeps every wide
// multiply-add on an aligned pair of registers, and carries out of a row are only counted.
template <int N>
struct ProductSum {
  uint64_t even[N] = {}, odd[N] = {}; // even[i] weighs 2^(64 i), and odd[i] 2^32 times as much
  uint32_t carries[N + 1] = {};       // carries[i] weighs 2^(32 (N + i))

  DEVICE void add(const Words<N> &a, const Words<N> &b) {
    Carry carry;
    auto count = [&](int i) { carries[i] = carry.add(carries[i], 0, false); };
    if constexpr (N <= 2) {
      UNROLLED for (int i = 0; i < N; i++) carry.multiply_add(even[i], a.word[i], b.word[i], !i);
      count(N);
      UNROLLED for (int i = 0; i < 2 * (N - 1); i++) carry.multiply_add(odd[0], a.word[i], b.word[1 - i], true),
          count(1);
    } else {
      UNROLLED for (int i = 0; i < N; i++) {
        UNROLLED for (int start = 0; start < 2; start++) {
          uint64_t *row = ((i + start) % 2 ? odd : even) + (i + start) / 2;
          UNROLLED for (int k = 0; k < N; k += 2) carry.multiply_add(row[k / 2], a.word[start + k], b.word[i], !k);
          count(i + start);
        }
      }
    }
  }

  DEVICE Words<2 * N + 1> total() const {
    Words<2 * N + 1> evens = {}, odds = {}, counted = {};
    UNROLLED for (int i = 0; i < 2 * N; i++) {
      evens.word[i] = even[i / 2] >> i % 2 * 32;
      odds.word[i + 1] = odd[i / 2] >> i % 2 * 32;
    }
    UNROLLED for (int i = 0; i <= N; i++) counted.word[N + i] = carries[i];
    return evens + odds + counted;
  }
};
