#include "gpu/transform_schedule.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/constants.h"
#include "gpu/transform_steps.h"
#include "gpu/transform_tables.h"
#include "support/bits.h"
#include "support/failure.h"

// The driver keeps this much of a multiprocessor's shared memory for each block.
enum { RESERVED_SHARED_BYTES = 1024 };

typedef struct builder {
  gpu_device *device;
  const route_request *request;
  const field *field;
  element roots[ZKPOLY_MAX_LOG_LENGTH + 1]; // by the logarithm of their order
  unsigned unshuffle;                       // Goldilocks: a round's root, to this power, is the kernel's
  general_schedule *schedule;
} builder;

static unsigned goldilocks_unshuffle(const builder *b) {
  const unsigned log_order = (unsigned)smaller(b->request->log_rows, TRANSFORM_REGISTER_BITS(8));
  const element wanted = element_shift(b->field, element_from_integer(b->field, 1), 192 >> log_order);
  unsigned exponent = 1;
  while (!element_equal(element_power(b->field, b->roots[log_order], exponent), wanted)) exponent += 2;
  return exponent;
}

// The digit that register j holds when the round after an exchange starts.
static unsigned digit_of(const builder *b, const transform_exchange *before, unsigned register_bits, unsigned j) {
  const unsigned digit = j >> (register_bits - before->stages);
  return before->permute_read ? digit * b->unshuffle % (1U << before->stages) : digit;
}

// The last of several rounds has its inputs permuted, and any other its outputs.
static void unshuffle_rounds(const builder *b, const pass_steps *steps, transform_arguments *arguments) {
  transform_pass *pass = arguments->passes;
  transform_exchange *last = NULL;
  for (unsigned round = 1; round < larger(steps->rounds, 2); round++) {
    last = exchange_before(steps, steps->first_round + round, pass);
    last->permute_write = true;
    last->permute_read = round + 1 == steps->rounds;
  }
  const unsigned opening = pass->exchanges[EXCHANGE_BEFORE_ROUND].stages;
  const unsigned bits = steps->register_bits, written = bits - opening, read = bits - last->stages;
  for (unsigned j = 0; j < 1U << bits; j++) {
    const uint64_t frequency = reverse_bits(j >> written, opening) * b->unshuffle;
    const uint64_t row = reverse_bits(frequency, opening) << written | j % (1U << written);
    arguments->permuted.write[j] = (uint32_t)row * ((1U << bits) + 1) * 8;
    arguments->permuted.read[j] = (digit_of(b, last, bits, j) << read | j % (1U << read)) * 8;
  }
}

// A round's frequency is what the earlier rounds of its pass have left in the digit's top bits.
static zkpoly_status add_twiddles(builder *b, const route_pass *pass, const pass_steps *steps, unsigned round,
                                  transform_pass *kernel, zkpoly_error *error) {
  transform_exchange *before = exchange_before(steps, steps->first_round + round, kernel);
  const deal *d = &steps->deals[steps->first_round + round];
  const unsigned done = round * steps->register_bits, top = pass->low + pass->stages;
  const bit_set frequency = bit_range(top - done, done);
  round_shape shape = {.root = b->roots[done + before->stages], .log_order = done + before->stages};
  for (unsigned i = 0; i < steps->thread_bits; i++) {
    before->record_bit[i] = has_bit(frequency, d->threads[i]) ? (uint8_t)shape.record_bits : FIRST_COLUMN_BIT;
    if (!has_bit(frequency, d->threads[i])) continue;
    shape.record_weight[shape.record_bits++] = 1U << (top - 1 - d->threads[i]);
  }
  for (unsigned i = 0; i < steps->register_bits; i++) {
    if (has_bit(frequency, d->registers[i])) shape.register_weight[i] = 1U << (top - 1 - d->registers[i]);
  }
  for (unsigned j = 0; j < 1U << steps->register_bits; j++) {
    shape.digit[j] = (uint8_t)digit_of(b, before, steps->register_bits, j);
  }
  void *table = NULL;
  TRY(acquire_round_twiddles(b->device, b->field, &shape, &table, error));
  before->twiddles = b->schedule->tables[b->schedule->table_count++] = table;
  return ZKPOLY_OK;
}

static void start_twist(const builder *b, const deal *d, unsigned register_bits, element unscale,
                        transform_twist *twist) {
  for (unsigned i = 0; i < register_bits; i++) twist->register_index[i] = (uint32_t)only_bit(d->registers[i]);
  if (!TRANSFORM_IS_WIDE(b->field->element_bytes)) gpu_montgomery_words(b->field, twist->unscale, unscale);
}

// Before its first round a pass multiplies by root^(frequency so far * digit). An inverse's division rides along.
static zkpoly_status add_opening_twist(builder *b, const route_pass *pass, const pass_steps *steps,
                                       transform_pass *kernel, zkpoly_error *error) {
  const field *f = b->field;
  const unsigned log_rows = b->request->log_rows, frequency_bits = log_rows - pass->low - pass->stages;
  const bool divides = b->request->inverse && kernel->is_last;
  const element divisor = element_from_integer(f, divides ? only_bit(log_rows) : 1);
  transform_twist *twist = &kernel->opening_twist;
  start_twist(b, &steps->deals[steps->first_round], steps->register_bits, divisor, twist);
  if (!frequency_bits && !divides) return ZKPOLY_OK;

  const unsigned bits = frequency_bits ? frequency_bits + pass->stages : 0;
  const powers_shape shape = {.base = b->roots[bits],
                              .scale = divides ? element_invert(f, divisor) : divisor,
                              .bits = bits,
                              .low_bits = bits > direct_power_bits(f) ? bits / 2 : 0};
  const transform_factor factor = {.frequency_mask = (uint32_t)bit_range(0, frequency_bits),
                                   .digit_mask = (uint32_t)bit_range(0, pass->stages),
                                   .digit_shift = pass->low};
  void *table = NULL;
  TRY(acquire_powers(b->device, f, &shape, &table, error));
  b->schedule->tables[b->schedule->table_count++] = table;
  add_powers_to_twist(f, &shape, table, factor, twist);
  return ZKPOLY_OK;
}

static zkpoly_status add_pass(builder *b, const route *chosen, unsigned number, transform_launch *launch,
                              zkpoly_error *error) {
  const route_pass *pass = &chosen->passes[number];
  const unsigned which = launch->pass_count++;
  transform_pass *kernel = &launch->arguments.passes[which];
  const pass_steps steps = plan_steps(b->field, pass, kernel);
  kernel->is_first = number == 0;
  kernel->is_last = number + 1 == chosen->pass_count;
  launch->threads = 1U << steps.thread_bits;
  launch->shared_bytes = (unsigned)larger(launch->shared_bytes, steps.slot_bytes);
  if (!b->request->stages) return ZKPOLY_OK;
  if (b->request->circle) {
    for (unsigned i = 0; i < kernel->exchange_count; i++) kernel->exchanges[i].twiddles = b->schedule->tables[0];
    return ZKPOLY_OK;
  }

  if (b->field->width == WIDTH_GOLDILOCKS) unshuffle_rounds(b, &steps, &launch->arguments);
  for (unsigned round = 1; round < steps.rounds; round++) TRY(add_twiddles(b, pass, &steps, round, kernel, error));
  start_twist(b, &steps.deals[steps.count - 1], steps.register_bits, b->roots[0], &kernel->closing_twist);
  return add_opening_twist(b, pass, &steps, kernel, error);
}

// The bits within a group of two fused passes, or 0 to leave them apart.
static bit_set fused_group(const builder *b, const route_pass *first) {
  const bit_set group = first[0].tile | first[1].tile;
  const bool alike = count_bits(first[0].tile) == count_bits(first[1].tile);
  if (first[0].folded || first[1].folded) return 0;
  return alike && fusing_pays(b->device, b->request, first->low + first->stages, count_bits(group)) ? group : 0;
}

// A lone pass walks through memory in order: through the index bits that are nearer than the next column, first.
static bit_set lone_group(const builder *b, const route_pass *pass) {
  // The circle's last layers have a twiddle for every row or two, so all the columns use each while it is in L2.
  const unsigned top = pass->low + pass->stages;
  if (b->request->circle && (b->request->inverse ? top == b->request->log_rows : !pass->low) && pass->stages > 10)
    return pass->tile;
  const uint64_t next_column = bit_pitch(pass->target, FIRST_COLUMN_BIT + count_bits(pass->tile >> FIRST_COLUMN_BIT));
  return pass->tile | bits_within(pass->target, bit_range(0, b->request->log_rows) & ~pass->folded, next_column);
}

static void number_tiles(const builder *b, const route_pass *passes, bit_set group, transform_launch *launch) {
  transform_arguments *arguments = &launch->arguments;
  const bit_set outside = bit_range(0, b->request->log_rows) & ~group & ~passes->folded;
  for (unsigned which = 0; which < launch->pass_count; which++) {
    uint8_t *bits = arguments->passes[which].outer_bit;
    arguments->group_bits = list_by_pitch(passes[which].target, group & ~passes[which].tile, bits);
    launch->row_group_bits = list_by_pitch(passes->target, outside, bits + arguments->group_bits);
  }
  arguments->column_shift = count_bits(group >> FIRST_COLUMN_BIT);
  const placement *source = passes->source;
  launch->is_dense = !outside && source->rows == only_bit(b->request->log_rows) &&
                     source->row_pitch == b->field->element_bytes &&
                     source->column_pitch == source->rows * source->row_pitch;
}

static void size_launch(const builder *b, transform_launch *launch) {
  transform_arguments *arguments = &launch->arguments;
  const unsigned bytes = b->field->element_bytes;
  arguments->first_slot = TRANSFORM_BOARD_BYTES(launch->pass_count) / PACKET_BYTES_OF(bytes);
  launch->element_bytes = bytes;
  launch->shared_bytes += TRANSFORM_BOARD_BYTES(launch->pass_count);
  const uint64_t by_registers = (TRANSFORM_BLOCKS(bytes) << TRANSFORM_THREAD_BITS(bytes)) / launch->threads;
  const uint64_t by_shared =
      b->device->shared_bytes_per_multiprocessor / (launch->shared_bytes + RESERVED_SHARED_BYTES);
  launch->resident_blocks = (unsigned)larger(smaller(by_registers, by_shared), 1) * b->device->multiprocessors;
  // By then the blocks that were running when a group's first pass was handed out have finished.
  // L2 has less room for that beside a circle's twiddles, or beside the source of a pass that reverses the index.
  const bool crowded = b->request->circle || arguments->passes->source.reversed != arguments->passes->target.reversed;
  arguments->lag =
      (uint32_t)divide_up(launch->resident_blocks * (crowded ? 2 : 3) / 2, UINT64_C(2) << arguments->group_bits);
}

static zkpoly_status add_launches(builder *b, const route *chosen, zkpoly_error *error) {
  transform_arguments common = {.field = gpu_field_constants(b->field), .log_rows = b->request->log_rows};
  const unsigned round_bits = (unsigned)smaller(b->request->stages, TRANSFORM_REGISTER_BITS(b->field->element_bytes));
  if (b->request->circle) {
    if (b->request->inverse)
      common.circle_inverse_scale =
          (uint32_t)(2 * (only_bit(CIRCLE_LOG_ORDER - b->request->log_rows) % CIRCLE_MODULUS));
    const tree_shape shape = {*b->request->circle, b->request->inverse};
    TRY(acquire_circle_tree(b->device, b->field, &shape, b->schedule->tables, error));
    b->schedule->table_count++;
  } else if (b->field->width != WIDTH_GOLDILOCKS) {
    write_butterfly_roots(b->field, b->roots[round_bits], round_bits, common.roots);
  }
  for (unsigned number = 0; number < chosen->pass_count;) {
    transform_launch *launch = &b->schedule->launches[b->schedule->launch_count++];
    const route_pass *first = &chosen->passes[number];
    const bit_set fused = number + 1 < chosen->pass_count ? fused_group(b, first) : 0;
    launch->arguments = common;
    TRY(add_pass(b, chosen, number++, launch, error));
    if (fused) TRY(add_pass(b, chosen, number++, launch, error));
    number_tiles(b, first, fused ? fused : lone_group(b, first), launch);
    if (!fused && starts_early(b->request, first)) launch->arguments.phase_mask = SECTOR_BYTES - 1;
    if (first->folded)
      launch->arguments.fold = (transform_fold){
          .bits = count_bits(first->folded), .low = lowest_bit(first->folded), .is_reversed = first->is_fold_reversed};
    size_launch(b, launch);
    b->schedule->base.workspace_bytes += counter_bytes(launch, b->request->columns);
  }
  return ZKPOLY_OK;
}

// The largest tile whose slots fit a block beside the maps of two passes. Avoiding bank conflicts pads a square of
// slots by less than an eighth.
static unsigned most_tile_bits(const gpu_device *device, unsigned bytes) {
  const unsigned register_bits = TRANSFORM_REGISTER_BITS(bytes), side = 1U << register_bits;
  const uint64_t room = device->shared_bytes_per_block - TRANSFORM_BOARD_BYTES(2);
  unsigned bits = register_bits + TRANSFORM_THREAD_BITS(bytes);
  while (((uint64_t)bytes * (side + 1) << (bits - register_bits)) * 9 / 8 > room) bits--;
  return bits;
}

static gpu_kernel_name kernel_for(const route_request *request) {
  if (request->circle) return KERNEL_circle_transform;
  const field *f = request->field;
  return f->width == WIDTH_64 && f->bits <= TRANSFORM_MOST_LAZY_BITS ? KERNEL_transform_lazy : KERNEL_transform;
}

static zkpoly_status create(gpu_device *device, const route_request *request, schedule **created, zkpoly_error *error) {
  builder b = {.device = device, .request = request, .field = request->field};
  if (request->stages && !request->circle) {
    roots_by_order(request, b.roots);
    if (b.field->width == WIDTH_GOLDILOCKS) b.unshuffle = goldilocks_unshuffle(&b);
  }
  const route chosen = choose_route(device, request, most_tile_bits(device, b.field->element_bytes));
  b.schedule = calloc(1, sizeof(general_schedule) + chosen.pass_count * sizeof(transform_launch));
  if (!b.schedule) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a transform's plan");
  *created = &b.schedule->base;
  b.schedule->base.is_one_pass = chosen.pass_count == 1;
  TRY(gpu_kernel_load(device, b.field, kernel_for(request), &b.schedule->kernel, error));
  if (!request->circle) TRY(coset_prepare(device, request, &b.schedule->coset, error));
  b.schedule->base.workspace_bytes = b.schedule->coset.workspace_bytes;
  return add_launches(&b, &chosen, error);
}

static void destroy(gpu_device *device, schedule *self) {
  general_schedule *planned = (general_schedule *)self;
  for (unsigned i = 0; i < planned->table_count; i++) table_release(device->tables, planned->tables[i]);
  free(planned);
}

const schedule_kind general_schedules = {create, general_schedule_run, destroy};
