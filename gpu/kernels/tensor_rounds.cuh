// Butterflies on int8 tensor cores, for primes of 244 to 255 bits that are 1 modulo 2^16.
//
// A product by w is linear in an element's 32 bytes. Row k of w's matrix is w 2^(8k + 16) modulo p, within p / 2 of
// zero, in signed bytes. Pairs of the product's columns give 16 digits of 16 bits that are not yet carried, and the
// butterflies add and subtract those. An output sums four products of any input bits, so it is within 2^14 p of zero.
// One Montgomery step divides it by 2^16, and adding p leaves it between p / 4 and 7 p / 4.
//
// Four lanes share an element, four digits each. The digits are rotated down by one beforehand, so the last lane holds
// the lowest, and what remains of that after the Montgomery step reaches the first lane like any other lane's carry.
// Products and the step each move a digit by at most 2^30, and a bias of about 2^31, whose sum is p, keeps it unsigned.
#pragma once

#include "gpu/kernels/power_table.cuh"
#include "gpu/kernels/tensor_platform.cuh"
#include "gpu/kernels/tensor_transform.h"
#include "gpu/kernels/twist.cuh"

// A lane's part of a matrix: for each of its digits, two words of the operand that gives it.
using TwiddleMatrix = Words<8>;

template <class F>
DEVICE void tensor_records(const tensor_records_arguments &arguments) {
  if constexpr (F::BYTES == TENSOR_ELEMENT_BYTES) {
    const F f(arguments.rows.field);
    const uint32_t number = (block_index() * block_threads() + thread_index()) / 32, k = thread_index() % 32;
    const uint32_t record = number / TENSOR_RECORD_MATRICES, which = number % TENSOR_RECORD_MATRICES;
    const uint32_t quarter = 1 << arguments.frequency_bits, frequency = record % quarter;
    const uint32_t degree = which < 2 ? 2 * which : which % 2 ? 3 : 1;
    const uint32_t twiddle = degree * (frequency + which / 4 * quarter) << arguments.shift;
    const uint32_t exponent = (twiddle + frequency * (record / quarter)) % (4 * quarter << arguments.shift);
    Words<8> row = table_entry(f, arguments.rows, 0, 32 * exponent + k), excess;
    if (!f.is_reduced(row + row)) row = row - f.modulus();
    UNROLLED for (uint32_t &word : excess.word) word = 0x80808080;
    row = row + excess;
    char *matrix = static_cast<char *>(arguments.rows.table) + uint64_t{number} * TENSOR_MATRIX_BYTES;
    UNROLLED for (int byte = 0; byte < 32; byte++) {
      const int place = (byte / 2 + 15) % 16, column = place / 4 * 2 + byte % 2, digit = place % 4;
      const int lane = 4 * column + k % 16 / 4, word = digit % 2 * 2 + k / 16;
      matrix[digit / 2 * 512 + lane * 16 + word * 4 + k % 4] = (row.word[byte / 4] >> byte % 4 * 8) ^ 0x80;
    }
  }
}

// One warp's work on groups of four slots. A lane has a part in two elements of each, eight rows apart.
struct TensorRounds {
  using Digits = uint32_t[4][2][4]; // by slot, element and digit

  const unsigned lane = thread_index() % 32, last_lane = in_register(lane | 3),
                 lane_below = in_register(lane ^ (lane % 2 ? 1 : 3));
  const unsigned to_load = in_register(TENSOR_ROW_OFFSET(lane % 16) + lane / 16 * 16);
  const unsigned to_store = in_register(TENSOR_ROW_OFFSET(lane / 4) + lane % 4 * 8);
  uint32_t negated_digits[4], bias[4]; // this lane's, of -p in signed digits and of the bias
  TwiddleMatrix matrices[TENSOR_RECORD_MATRICES];

  DEVICE explicit TensorRounds(const tensor_transform_arguments &arguments) {
    UNROLLED for (int i = 0; i < 4; i++) {
      negated_digits[i] = in_register(arguments.negated_digits[lane % 4 * 4 + i]);
      bias[i] = in_register(arguments.bias[lane % 4 * 4 + i]);
    }
  }

  DEVICE void fetch(const char *record, int first, int end) {
    UNROLLED for (int k = first; k < end; k++) {
      matrices[k] = TwiddleMatrix::gather<4, Cache::ReadOnly>(record + k * TENSOR_MATRIX_BYTES, 512);
    }
  }

  DEVICE Packet<4> times(const Packet<4> &x, int which, int digit, const Packet<4> &sum = {}) const {
    return warp_byte_product(x, matrices[which].word[2 * digit], matrices[which].word[2 * digit + 1], sum);
  }

  static DEVICE uint32_t digit_of(const Packet<4> &columns, int element) {
    return as_written(columns.word[2 * element] + 256 * columns.word[2 * element + 1]);
  }

  // The Montgomery step waits for the last digit, so that comes first. Each output is one three-way addition.
  DEVICE void two_stages(Digits &y, const Packet<4> (&x)[4]) const {
    UNROLLED for (int i = 3; i >= 0; i--) {
      const Packet<4> first = times(x[0], 0, i), third = times(x[2], 1, i);
      const Packet<4> sum = times(x[3], 3, i, times(x[1], 2, i)), turned = times(x[3], 5, i, times(x[1], 4, i));
      UNROLLED for (int e = 0; e < 2; e++) {
        const uint32_t a = as_written(digit_of(first, e) + bias[i]), c = digit_of(third, e);
        const uint32_t s = digit_of(sum, e), t = digit_of(turned, e);
        y[0][e][i] = as_written(a + s) + c;
        y[1][e][i] = as_written(a - s) + c;
        y[2][e][i] = as_written(a + t) - c;
        y[3][e][i] = as_written(a - t) - c;
      }
    }
  }

  DEVICE void one_stage(Digits &y, const Packet<4> (&x)[4]) const {
    UNROLLED for (int k = 7; k >= 0; k--) {
      const int i = k / 2, slot = k % 2;
      const Packet<4> kept = times(x[slot], 0, i), product = times(x[slot + 2], 1, i);
      UNROLLED for (int e = 0; e < 2; e++) {
        const uint32_t a = digit_of(kept, e), c = digit_of(product, e);
        y[slot][e][i] = as_written(a + c) + bias[i];
        y[slot + 2][e][i] = as_written(a - c) + bias[i];
      }
    }
  }

  // Gives this lane's two words of an element. The carry from the lane below goes only into the first, and whether that
  // overflowed is shifted into `overflows`.
  DEVICE Words<2> normalise(const uint32_t (&digits)[4], int32_t multiple, uint32_t &overflows) const {
    uint32_t d[4];
    UNROLLED for (int i = 0; i < 4; i++) d[i] = digits[i] + multiple * negated_digits[i];
    const Words<3> sum = Words<3>{{d[0], d[2], 0}} + Words<3>{{d[1] << 16, funnel_left(d[1], d[3], 16), d[3] >> 16}};
    Carry carry;
    const uint32_t low = carry.add(sum.word[0], warp_shuffle(sum.word[2], lane_below), true);
    overflows = carry.add(overflows, overflows, false);
    return {{low, sum.word[1]}};
  }

  // Of the 32 elements in which a lane has a part, in a round.
  static DEVICE uint32_t offset_of(int element, const tensor_round &round) {
    return weigh<2>(element / 8, round.group_offset) + weigh<2>(element / 2 % 4, round.slot_offset) +
           element % 2 * TENSOR_ROW_OFFSET(8);
  }

  // Random values need this in one round of 128, and zeros may need it for all, because they come out as p.
  // One addition of the lanes' flags finds where carries end, and none leaves an element's last lane.
  DEVICE void carry_on(char *slots, const tensor_round &round, uint32_t overflows) const {
    ROLLED for (uint32_t left = warp_or(overflows); left; left &= left - 1) {
      const uint32_t bit = left & -left;
      uint64_t &limb = *reinterpret_cast<uint64_t *>(slots + offset_of(leading_zeros(bit), round) + to_store);
      const uint64_t carry = overflows & bit ? uint64_t{1} << 32 : 0, sum = limb + carry;
      const uint32_t generating = warp_ballot(sum < carry), propagating = warp_ballot(!~sum);
      limb = sum + (((2 * generating + propagating) ^ propagating) >> lane & 1);
    }
  }

  // Each record is asked for as soon as the products by the last have been taken.
  template <int Stages, class FetchNext>
  DEVICE void run(char *slots, const char *record, const tensor_round &round, FetchNext fetch_next_round) {
    uint32_t overflows = 0;
    UNROLLED for (int group = 0; group < 4; group++) {
      Packet<4> x[4];
      UNROLLED for (int j = 0; j < 4; j++) x[j] = warp_load_rows(slots + offset_of(8 * group + 2 * j, round) + to_load);
      Digits y;
      Stages == 2 ? two_stages(y, x) : one_stage(y, x);
      if (group == 3) {
        fetch_next_round();
      } else if (round.group_record[group % 2]) {
        fetch(record + weigh<2>(group + 1, round.group_record), 1, Stages == 2 ? 6 : 2);
      }
      Words<2> limbs[8];
      UNROLLED for (int j = 0; j < 4; j++) {
        const int32_t multiples = warp_shuffle(low_halves(y[j][0][3], y[j][1][3]), last_lane);
        limbs[2 * j] = normalise(y[j][0], static_cast<int16_t>(multiples), overflows);
        limbs[2 * j + 1] = normalise(y[j][1], multiples >> 16, overflows);
      }
      warp_barrier(); // other lanes loaded what this one overwrites
      UNROLLED for (int k = 0; k < 8; k++) limbs[k].store(slots + offset_of(8 * group + k, round) + to_store);
    }
    carry_on(slots, round, overflows);
  }
};
