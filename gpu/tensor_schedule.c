// Turns a route for the tensor kernel into launches, and runs them.
#include <stdlib.h>
#include <string.h>

#include "gpu/constants.h"
#include "gpu/kernels/tensor_transform.h"
#include "gpu/tensor_route.h"
#include "gpu/tensor_tables.h"
#include "gpu/transform_coset.h"
#include "gpu/transform_steps.h"
#include "support/bits.h"
#include "support/failure.h"

typedef struct tensor_launch {
  tensor_transform_arguments arguments;
  unsigned threads, shared_bytes;
  unsigned outer_bits; // of the index
} tensor_launch;

typedef struct tensor_schedule {
  schedule base;
  coset_plan coset;
  gpu_kernel kernel;
  unsigned launch_count, table_count;
  void *tables[MOST_PASSES * (TENSOR_MOST_ROUNDS + 1)];
  tensor_launch launches[];
} tensor_schedule;

typedef struct builder {
  gpu_device *device;
  const route_request *request;
  element roots[ZKPOLY_MAX_LOG_LENGTH + 1]; // by the logarithm of their order
  tensor_schedule *schedule;
} builder;

// A tile's bits in the order of shared memory: those within a slot, the other passengers, and then the digit.
typedef struct layout {
  unsigned count;
  uint8_t bits[TENSOR_MOST_THREAD_BITS + TENSOR_SHARE_BITS];
  uint32_t offset[COORDINATE_BITS]; // in bytes, by coordinate bit
} layout;

// The bits of a slot's number move a quarter and a half of the way round the banks in turn, so that copies along the
// digit miss each other too. Returns the bytes used.
static unsigned lay_out(const tensor_pass *here, layout *tile) {
  const route_pass *pass = &here->pass;
  const unsigned passengers = count_bits(pass->tile) - pass->stages;
  unsigned extent = TENSOR_ELEMENT_BYTES;
  tile->count = count_bits(pass->tile);
  for (unsigned i = 0; i < tile->count; i++) {
    const unsigned bit = i < passengers ? here->passengers[i] : pass->low + i - passengers;
    const unsigned turn = LINE_BYTES >> (2 - i % 2);
    tile->bits[i] = (uint8_t)bit;
    tile->offset[bit] = i < TENSOR_SLOT_BITS ? TENSOR_ROW_OFFSET(1U << i) : extent + (turn - extent) % LINE_BYTES;
    extent += tile->offset[bit];
  }
  return extent;
}

// Deals `bits` out to the thread bits from `first` up, and the rest to turns. Returns the rest.
static const uint8_t *deal_out(const layout *tile, const uint8_t *bits, unsigned first, tensor_deal *to) {
  for (unsigned i = first; i < tile->count - TENSOR_SHARE_BITS; i++, bits++) {
    to->index[i] = (uint32_t)only_bit(*bits);
    to->column[i] = (uint32_t)(only_bit(*bits) >> FIRST_COLUMN_BIT);
    to->offset[i] = tile->offset[*bits];
  }
  for (unsigned i = 0; i < TENSOR_SHARE_BITS + first; i++) to->turn_offset[i] = tile->offset[bits[i]];
  return bits;
}

static transform_side deal_packets(const route_pass *pass, const layout *tile, const placement *place,
                                   tensor_deal *to) {
  uint8_t nearest_first[COORDINATE_BITS];
  list_by_pitch(place, pass->tile, nearest_first);
  to->offset[0] = TENSOR_ELEMENT_BYTES / 2;
  return describe_side(deal_out(tile, nearest_first, 1, to), TENSOR_SHARE_BITS + 1, place);
}

// The passengers take the lowest bits of a group's number, so that a warp's groups share their twiddles where they can.
static void deal_slots(const layout *tile, unsigned done, unsigned earlier_bits, tensor_round *round) {
  const unsigned top = tile->count - 1 - done;
  unsigned group_bits = 0, warps = 1;
  for (unsigned i = TENSOR_SLOT_BITS; i < tile->count; i++) {
    const uint32_t offset = tile->offset[tile->bits[i]];
    const uint32_t record = i > top ? (uint32_t)TENSOR_RECORD_BYTES << (earlier_bits + tile->count - 1 - i) : 0;
    if (i == top || i + 1 == top) {
      round->slot_offset[i == top] = offset;
    } else if (group_bits < 2) {
      round->group_offset[group_bits] = offset;
      round->group_record[group_bits++] = record;
    } else {
      for (unsigned k = 0; k < warps; k++) {
        round->warps[warps + k].offset = round->warps[k].offset + offset;
        round->warps[warps + k].record = round->warps[k].record + record;
      }
      warps *= 2;
    }
  }
}

// An odd digit has its single stage first. An inverse's division rides along with the first round of all, and a prepaid
// pass's debt with the first round before it.
static zkpoly_status add_rounds(builder *b, const tensor_pass *here, const layout *tile, unsigned earlier_bits,
                                tensor_transform_arguments *arguments, zkpoly_error *error) {
  const field *f = b->request->field;
  const route_pass *pass = &here[0].pass, *next = &here[1].pass;
  for (unsigned done = 0; done < pass->stages;) {
    tensor_round *round = &arguments->rounds[arguments->round_count++];
    records_shape shape = {.scale = element_from_integer(f, 1), .frequency_bits = earlier_bits + done};
    if (b->request->inverse && !done && pass->low + pass->stages == b->request->stages) {
      shape.scale = element_invert(f, element_from_integer(f, only_bit(b->request->log_rows)));
    }
    if (here[1].is_prepaid && !done) {
      shape.next_digit_bits = next->stages;
      shape.shift = pass->stages + next->stages - 2;
      round->next_digit_mask = (uint32_t)bit_range(next->low, next->stages);
      round->next_digit_shift = (uint8_t)next->low;
    }
    shape.root = b->roots[shape.frequency_bits + 2 + shape.shift];
    void *table = NULL;
    TRY(acquire_records(b->device, f, &shape, &table, error));
    round->records = b->schedule->tables[b->schedule->table_count++] = table;
    round->frequency_bits = (uint8_t)shape.frequency_bits;
    round->stages = 2 - (pass->stages - done) % 2;
    deal_slots(tile, done, earlier_bits, round);
    done += round->stages;
  }
  return ZKPOLY_OK;
}

static zkpoly_status add_twist(builder *b, const tensor_pass *here, tensor_transform_arguments *arguments,
                               zkpoly_error *error) {
  const field *f = b->request->field;
  const route_pass *pass = &here->pass;
  const powers_shape shape = {.base = b->roots[b->request->log_rows - pass->low],
                              .scale = element_from_integer(f, 1),
                              .bits = here->paid_bits + pass->stages,
                              .grid_bits = here->paid_bits};
  const transform_factor factor = {.frequency_mask = (uint32_t)bit_range(0, here->paid_bits),
                                   .digit_mask = (uint32_t)bit_range(0, pass->stages),
                                   .digit_shift = (uint8_t)pass->low};
  void *table = NULL;
  TRY(acquire_powers(b->device, f, &shape, &table, error));
  b->schedule->tables[b->schedule->table_count++] = table;
  add_powers_to_twist(f, &shape, table, factor, &arguments->twists[0]);
  arguments->grid_bits = (uint8_t)here->paid_bits;
  return ZKPOLY_OK;
}

// Blocks walk through the target in order.
static void number_tiles(const builder *b, const route_pass *pass, tensor_launch *launch) {
  tensor_transform_arguments *arguments = &launch->arguments;
  const bit_set outside = bit_range(0, b->request->log_rows) & ~pass->tile;
  arguments->column_shift = (uint8_t)count_bits(pass->tile >> FIRST_COLUMN_BIT);
  const uint64_t next_column = bit_pitch(pass->target, FIRST_COLUMN_BIT + arguments->column_shift);
  arguments->group_bits = (uint8_t)count_bits(bits_within(pass->target, outside, next_column));
  launch->outer_bits = list_by_pitch(pass->target, outside, arguments->outer_bit);
}

static zkpoly_status add_pass(builder *b, const tensor_pass *here, tensor_launch *launch, zkpoly_error *error) {
  const route_pass *pass = &here->pass;
  tensor_transform_arguments *arguments = &launch->arguments;
  const unsigned earlier_bits = b->request->log_rows - pass->low - pass->stages - here->paid_bits;
  layout tile = {0};
  launch->shared_bytes = lay_out(here, &tile);
  launch->threads = (1U << tile.count) >> TENSOR_SHARE_BITS;
  arguments->source = deal_packets(pass, &tile, pass->source, &arguments->loads);
  arguments->target = deal_packets(pass, &tile, pass->target, &arguments->stores);
  const uint8_t *turns = deal_out(&tile, tile.bits, 0, &arguments->elements);
  for (unsigned i = 0; i < TENSOR_SHARE_BITS; i++) {
    arguments->twists[0].register_index[i] = arguments->twists[1].register_index[i] = (uint32_t)only_bit(turns[i]);
  }
  arguments->frequency_shift = (uint8_t)here->paid_bits;
  arguments->frequency_mask = (uint32_t)bit_range(0, earlier_bits);
  arguments->is_last = !pass->low;
  number_tiles(b, pass, launch);
  if (here->paid_bits && !here->is_prepaid) TRY(add_twist(b, here, arguments, error));
  return add_rounds(b, here, &tile, earlier_bits, arguments, error);
}

// Both are rotated down by one digit, as TensorRounds holds them. Each 2^31 of the bias is taken back from the digit
// above. The top digit has no room for one, and is kept positive by p's top two digits instead.
static void write_digits(const field *f, tensor_transform_arguments *arguments) {
  uint16_t digits[16];
  memcpy(digits, f->modulus.limb, sizeof digits);
  int32_t carry = 0;
  for (unsigned i = 0; i < 16; i++) {
    const int32_t digit = digits[i] + carry;
    // At exactly 2^15 only one sign keeps the digit within 32 bits, and its bias decides which.
    carry = i && i < 15 && digit + digits[i - 1] / 0x8000 > 0x8000;
    arguments->negated_digits[(i + 15) % 16] = (uint32_t)(carry * 0x10000 - digit);
    arguments->bias[i] = digits[i] + 0x80000000U - 0x8000;
  }
  arguments->bias[14] = digits[14] + ((uint32_t)digits[15] << 16) - 0x8000;
  arguments->bias[15] = 0x80000000U;
}

static zkpoly_status add_launches(builder *b, const tensor_route *chosen, zkpoly_error *error) {
  const field *f = b->request->field;
  tensor_transform_arguments common = {.field = gpu_field_constants(f), .log_rows = (uint8_t)b->request->log_rows};
  write_digits(f, &common);
  for (unsigned number = 0; number < chosen->pass_count; number++) {
    tensor_launch *launch = &b->schedule->launches[b->schedule->launch_count++];
    launch->arguments = common;
    launch->arguments.backwards = number % 2;
    TRY(add_pass(b, &chosen->passes[number], launch, error));
  }
  return gpu_kernel_load(b->device, f->width, KERNEL_tensor_transform, &b->schedule->kernel, error);
}

static zkpoly_status create(gpu_device *device, const route_request *request, schedule **created, zkpoly_error *error) {
  const tensor_route chosen = choose_tensor_route(device, request);
  if (!chosen.pass_count) return ZKPOLY_OK;
  builder b = {.device = device, .request = request};
  roots_by_order(request, b.roots);
  b.schedule = calloc(1, sizeof(tensor_schedule) + chosen.pass_count * sizeof(tensor_launch));
  if (!b.schedule) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a transform's plan");
  *created = &b.schedule->base;
  TRY(coset_prepare(device, request, &b.schedule->coset, error));
  b.schedule->base = (schedule){b.schedule->coset.workspace_bytes, chosen.pass_count == 1};
  return add_launches(&b, &chosen, error);
}

static void destroy(gpu_device *device, schedule *self) {
  tensor_schedule *planned = (tensor_schedule *)self;
  for (unsigned i = 0; i < planned->table_count; i++) table_release(device->tables, planned->tables[i]);
  free(planned);
}

static zkpoly_status run(gpu_device *device, const schedule *self, const transform_batch *batch, void *stream,
                         zkpoly_error *error) {
  const tensor_schedule *planned = (const tensor_schedule *)self;
  for (unsigned number = 0; number < planned->launch_count; number++) {
    const tensor_launch *launch = &planned->launches[number];
    tensor_transform_arguments arguments = launch->arguments;
    arguments.source.base = number ? batch->middle : batch->input;
    arguments.target.base = arguments.is_last ? batch->output : batch->middle;
    arguments.last_column = (uint32_t)(batch->columns - 1);
    arguments.column_groups = (uint32_t)divide_up(batch->columns, only_bit(arguments.column_shift));
    if (planned->coset.inverse ? arguments.is_last : !number) {
      TRY(coset_enqueue(device, &planned->coset, batch, &arguments.twists[planned->coset.inverse], stream, error));
    }
    TRY(gpu_launch(device, planned->kernel, (uint64_t)arguments.column_groups << launch->outer_bits, launch->threads,
                   launch->shared_bytes, &arguments, stream, error));
  }
  return ZKPOLY_OK;
}

const schedule_kind tensor_schedules = {create, run, destroy};
