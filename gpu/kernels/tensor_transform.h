// What the host tells the kernel that transforms 256-bit fields on tensor cores. Coordinates, passes and tiles are as
// in transform.h.
//
// A tile stays in shared memory, as slots of 16 elements that differ only outside the pass's digit and so share every
// twiddle. Each element is a row of its slot, and a gap after every four parts them in the banks.
#ifndef ZKPOLY_GPU_KERNELS_TENSOR_TRANSFORM_H
#define ZKPOLY_GPU_KERNELS_TENSOR_TRANSFORM_H

#include "gpu/kernels/transform.h"

enum {
  TENSOR_ELEMENT_BYTES = 32,
  TENSOR_MATRIX_BYTES = 32 * 32,
  TENSOR_SLOT_BITS = 4,
  TENSOR_SHARE_BITS = 3, // a tile has that many more bits than its block's threads
  TENSOR_MOST_THREAD_BITS = 8,
  TENSOR_MOST_ROUNDS = 4,
  TENSOR_RECORD_MATRICES = 6,
  TENSOR_RECORD_BYTES = TENSOR_RECORD_MATRICES * TENSOR_MATRIX_BYTES
};

#define TENSOR_ROW_OFFSET(row) ((row) * TENSOR_ELEMENT_BYTES + (row) / 4 * 16)

// What each bit of a thread's number, and of its turn, adds. Offsets are bytes of shared memory.
typedef struct tensor_deal {
  uint32_t index[TENSOR_MOST_THREAD_BITS], column[TENSOR_MOST_THREAD_BITS], offset[TENSOR_MOST_THREAD_BITS];
  uint32_t turn_offset[TENSOR_SHARE_BITS + 1];
} tensor_deal;

// Two stages, or one. A warp takes four groups of four slots, and each group has a record of twiddles.
typedef struct tensor_round {
  const char *records;
  uint32_t slot_offset[2], group_offset[2], group_record[2]; // what each bit of their numbers adds, in bytes
  struct {
    uint32_t offset, record;
  } warps[1 << (TENSOR_MOST_THREAD_BITS - 5)];
  uint32_t next_digit_mask; // in the index, for a round that pays a part of the next pass's twist
  uint8_t next_digit_shift, frequency_bits;
  uint8_t stages;
} tensor_round;

typedef struct tensor_transform_arguments {
  field_constants field;
  uint32_t negated_digits[16], bias[16]; // see TensorRounds
  transform_side source, target;
  tensor_deal loads, stores; // of packets: the lowest thread bit picks one of an element's two
  tensor_deal elements;      // of whole elements
  transform_twist twists[2]; // before the rounds and after them
  tensor_round rounds[TENSOR_MOST_ROUNDS];
  uint32_t last_column, column_groups; // blocks go through a group's tiles, then the columns, then the other bits
  uint32_t frequency_mask;             // the earlier passes' part in the twiddles, after the shift
  uint8_t frequency_shift;
  uint8_t outer_bit[32]; // the coordinate bit for each bit of a tile's number
  uint8_t group_bits, column_shift, log_rows, round_count;
  uint8_t grid_bits; // if not 0, the first factor of the first twist has 2^this entries for each digit
  uint8_t is_last;
  uint8_t backwards; // to begin with what the pass before has left in L2
} tensor_transform_arguments;

// With w = root^(frequency 2^shift) and i the root's power of order 4, a record has the matrices of 1, w^2, w, w^3, i w
// and -i w^3, all times root^(frequency * next digit). The frequency is the low bits of the record's number.
typedef struct tensor_records_arguments {
  uint32_t frequency_bits, shift;
  power_table_arguments rows; // entry 32 e + k is row k of the matrix of root^e
} tensor_records_arguments;

#endif
