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
// No signed byte reaches +128, which leaves room above for a carry.
#pragma once

#include "gpu/kernels/tensor_access.cuh"
#include "gpu/kernels/warp_rows.cuh"

// One warp's work on groups of four slots. A lane has a limb of two elements of each, eight rows apart.
struct TensorRounds {
  static constexpr int LIMBS = 8;
  using Digits = uint32_t[LIMBS][4];
  using Matrix = Words<8>; // a lane's part: for each of its digits, two words of the operand that gives it

  const unsigned lane = thread_index() % 32;
  unsigned lane_below, to_store;
  unsigned to_load;                    // lane r names row r's low packet, and lane 16 + r its high
  uint32_t negated_digits[4], bias[4]; // this lane's, of -p in signed digits and of the bias
  const char *record = nullptr;
  Matrix matrices[TENSOR_RECORD_MATRICES];

  DEVICE void prepare(const tensor_transform_arguments &arguments) {
    lane_below = in_register(lane - 1);
    to_load = in_register(TENSOR_ROW_OFFSET(lane % 16) + lane / 16 * TENSOR_PACKET_BYTES);
    to_store = in_register(TENSOR_ROW_OFFSET(lane / 4) + lane % 4 * 8);
    UNROLLED for (int i = 0; i < 4; i++) {
      negated_digits[i] = in_register(arguments.negated_digits[lane % 4 * 4 + i]);
      bias[i] = in_register(arguments.bias[lane % 4 * 4 + i]);
    }
  }

  // Not through the read-only cache, since the launch before may have written a coset's records.
  DEVICE void fetch(int first, int end) {
    UNROLLED for (int k = first; k < end; k++) {
      matrices[k] = Matrix::gather<4, Cache::Default>(record + k * TENSOR_MATRIX_BYTES, 512);
    }
  }

  DEVICE Packet<4> times(const Packet<4> &x, int which, int digit, const Packet<4> &sum = {}) const {
    return warp_byte_product(x, matrices[which].word[2 * digit], matrices[which].word[2 * digit + 1], sum);
  }

  static DEVICE uint32_t digit_of(const Packet<4> &columns, int element) {
    return as_written(columns.word[2 * element] + 256 * columns.word[2 * element + 1]);
  }

  // Each output is one three-way addition.
  DEVICE void two_stages(Digits &y, const Packet<4> (&x)[4], int i) const {
    const Packet<4> first = times(x[0], 0, i), third = times(x[2], 1, i);
    const Packet<4> sum = times(x[3], 3, i, times(x[1], 2, i)), turned = times(x[3], 5, i, times(x[1], 4, i));
    UNROLLED for (int e = 0; e < 2; e++) {
      const uint32_t a = as_written(digit_of(first, e) + bias[i]), c = digit_of(third, e);
      const uint32_t s = digit_of(sum, e), t = digit_of(turned, e);
      y[e][i] = as_written(a + s) + c;
      y[2 + e][i] = as_written(a - s) + c;
      y[4 + e][i] = as_written(a + t) - c;
      y[6 + e][i] = as_written(a - t) - c;
    }
  }

  DEVICE void one_stage(Digits &y, const Packet<4> (&x)[4], int i) const {
    UNROLLED for (int j = 0; j < 2; j++) {
      const Packet<4> kept = times(x[j], 0, i), product = times(x[j + 2], 1, i);
      UNROLLED for (int e = 0; e < 2; e++) {
        const uint32_t a = digit_of(kept, e), c = digit_of(product, e);
        y[2 * j + e][i] = as_written(a + c) + bias[i];
        y[2 * j + 4 + e][i] = as_written(a - c) + bias[i];
      }
    }
  }

  DEVICE void scale(Digits &y, const Packet<4> (&x)[4], int i) const {
    UNROLLED for (int j = 0; j < 4; j++) {
      const Packet<4> product = times(x[j], j % 2 * 2 + j / 2, i);
      UNROLLED for (int e = 0; e < 2; e++) y[2 * j + e][i] = digit_of(product, e) + bias[i];
    }
  }

  // The Montgomery step waits for the last digit, so that comes first.
  template <int Stages>
  DEVICE void multiply(Digits &y, const Packet<4> (&x)[4]) const {
    UNROLLED for (int i = 3; i >= 0; i--) {
      Stages == 2 ? two_stages(y, x, i) : Stages == 1 ? one_stage(y, x, i) : scale(y, x, i);
    }
  }

  // The top two digits settle the carry to the next lane, unless the high word wraps below what they `expected`.
  DEVICE Words<2> limb_of(const uint32_t (&digits)[4], int32_t multiple, uint32_t &expected) const {
    uint32_t d[4];
    UNROLLED for (int i = 0; i < 4; i++) d[i] = digits[i] + multiple * negated_digits[i];
    const uint32_t top = d[3] + (d[2] >> 16);
    expected = permute_bytes(d[2], top, 0x5410);
    return Words<2>{{d[0] + (quad_shuffle(top, lane_below) >> 16), expected}} +
           Words<2>{{d[1] << 16, funnel_left(d[1], 0, 16)}};
  }

  // Follows those carries through the four lanes of every element at once, with a bit of each mask for each limb.
  static DEVICE void carry_on(GroupLimbs &limbs, const uint32_t (&expected)[LIMBS]) {
    uint32_t generating = 0, propagating = 0, incoming = 0;
    UNROLLED for (int k = LIMBS - 1; k >= 0; k--) {
      Carry carry;
      carry.add(~limbs[k].word[1], expected[k], true);
      generating = carry.add(generating, generating, false);
      carry.add(limbs[k].word[0] & limbs[k].word[1], 1, true);
      propagating = carry.add(propagating, propagating, false);
    }
    UNROLLED for (int step = 0; step < 3; step++) {
      const uint32_t from_below = quad_shuffle(generating | (propagating & incoming), thread_index() - 1);
      incoming = thread_index() % 4 ? from_below : 0;
    }
    UNROLLED for (int k = 0; k < LIMBS; k++) limbs[k] = limbs[k] + Words<2>{{incoming >> k & 1}};
  }

  // A random group wraps once in 512. Zeros come out as p, so they always do if a limb of p is near zero.
  template <class Target>
  DEVICE void normalise(const Digits &y, const Target &target) const {
    GroupLimbs limbs;
    uint32_t expected[LIMBS];
    bool has_wrapped = false;
    UNROLLED for (int k = 0; k < LIMBS; k += 2) {
      const int32_t multiples = quad_shuffle(permute_bytes(y[k][3], y[k + 1][3], 0x5410), 3);
      limbs[k] = limb_of(y[k], static_cast<int16_t>(multiples), expected[k]);
      limbs[k + 1] = limb_of(y[k + 1], multiples >> 16, expected[k + 1]);
    }
    UNROLLED for (int k = 0; k < LIMBS; k++) has_wrapped |= limbs[k].word[1] < expected[k];
    target.store(limbs);
    if (!warp_any(has_wrapped)) return;
    carry_on(limbs, expected);
    target.store(limbs);
  }

  // The next matrices are asked for as soon as the products have been taken.
  template <int Stages, class Target, class FetchNext>
  DEVICE void run_group(const tensor_round &round, unsigned group, const char *&rows, Target &target,
                        FetchNext fetch_next) {
    Packet<4> x[4];
    UNROLLED for (int j = 0; j < 4; j++) x[j] = warp_load_rows(j ? rows + round.slot_offset[j] : rows);
    Digits y;
    multiply<Stages>(y, x);
    fetch_next();
    normalise(y, target);
    rows += round.steps[group].offset;
    target.leave(group);
  }

  // A round's records all share their first matrix, unless it only scales.
  template <int Stages, class Target>
  DEVICE void run(const tensor_round &round, const char *rows, Target target) {
    if (!Stages) fetch(0, 1);
    ROLLED for (unsigned group = 0; group < 4; group++) {
      run_group<Stages>(round, group, rows, target, [&] {
        if (!round.steps[group].record) return;
        record += round.steps[group].record;
        fetch(Stages ? 1 : 0, Stages == 2 ? 6 : Stages == 1 ? 2 : 4);
      });
    }
  }

  template <class StartNextRound>
  DEVICE void run_with_one_record(const tensor_round &round, const char *rows, SharedGroups target,
                                  StartNextRound start_next) {
    ROLLED for (unsigned group = 0; group < 3; group++) run_group<2>(round, group, rows, target, [] {});
    run_group<2>(round, 3, rows, target, start_next);
  }
};
