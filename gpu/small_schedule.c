// Plans and runs the transforms that are too small to keep a device busy.
#include <stdlib.h>
#include <string.h>

#include "gpu/constants.h"
#include "gpu/kernels/small_transform.h"
#include "gpu/transform_coset.h"
#include "gpu/transform_steps.h"
#include "support/bits.h"
#include "support/failure.h"

// Limits measured on an H100. A job's share is its elements for each multiprocessor.
enum {
  LEAST_MULTIPROCESSORS = 8, // fewer are kept busy by almost any job
  LIGHT_SHARE = 2048,
  BUSY_SHARE = 4096 // past this, tiles must hold whole sectors, and columns be too long for one general pass
};
static const uint64_t largest_shares[WIDTH_COUNT] = {
    [WIDTH_31] = 8192, [WIDTH_GOLDILOCKS] = 8192, [WIDTH_64] = LIGHT_SHARE, [WIDTH_256] = 512, [WIDTH_384] = 512};

enum { SMALL_MOST_PASSES = 2 };

typedef struct small_schedule {
  schedule base;
  coset_plan coset;
  unsigned pass_count;
  gpu_kernel kernel;
  unsigned threads, shared_bytes;
  void *twiddles[SMALL_MOST_PIECES];
  small_transform_arguments passes[SMALL_MOST_PASSES]; // without the buffers, the columns and the coset
} small_schedule;

typedef struct small_pass {
  route_pass pass;
  small_run passengers;
  uint64_t scatter; // into how many pieces the tile cuts a line of the source and a line of the target
} small_pass;

typedef struct small_route {
  unsigned pass_count;
  small_pass passes[SMALL_MOST_PASSES];
} small_route;

// The coordinate bits for a run of a position's bits.
static bit_set coordinates_of(const route_request *request, small_run run) {
  const bit_set bits = bit_range(run.low, run.bits);
  return (bits & bit_range(0, request->log_rows)) | bits >> request->log_rows << FIRST_COLUMN_BIT;
}

static uint64_t scatter_of(const route_request *request, const placement *place, bit_set tile) {
  uint64_t run = request->field->element_bytes;
  while (run < LINE_BYTES && bits_within(place, tile, 2 * run) != bits_within(place, tile, run)) run *= 2;
  return divide_up(LINE_BYTES, run);
}

// The passengers come from the bottom of the index, from its top, from the columns, or from just above the digit.
static small_pass choose_pass(const route_request *request, unsigned low, unsigned top, unsigned tile_bits) {
  const unsigned bits = tile_bits - (top - low), log_rows = request->log_rows;
  const unsigned position_bits = (unsigned)larger(log_rows + ceil_log2(request->columns), tile_bits);
  const unsigned starts[] = {0, (unsigned)larger(log_rows, bits) - bits,
                             (unsigned)smaller(log_rows, position_bits - bits), top};
  small_pass best = {.pass = {.source = top == request->stages ? &request->input : &request->middle,
                              .target = low ? &request->middle : &request->output,
                              .low = low,
                              .stages = top - low},
                     .passengers = {top, bits},
                     .scatter = 2 * LINE_BYTES};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
    const small_run run = {starts[i], bits};
    if ((run.low < top && run.low + bits > low) || run.low + bits > position_bits) continue;
    const bit_set tile = bit_range(low, top - low) | coordinates_of(request, run);
    const uint64_t scatter = scatter_of(request, best.pass.source, tile) + scatter_of(request, best.pass.target, tile);
    if (scatter < best.scatter) best.scatter = scatter, best.passengers = run;
  }
  return best;
}

// It has no passes if two are too few. Of the cuts that scatter least, it takes the most even.
static small_route choose_small_route(const route_request *request, unsigned tile_bits) {
  const unsigned stages = request->stages;
  if (stages <= tile_bits) return (small_route){1, {choose_pass(request, 0, stages, tile_bits)}};
  small_route best = {0};
  uint64_t least = UINT64_MAX;
  for (unsigned cut = stages - tile_bits; cut <= tile_bits; cut++) {
    const small_route found = {2,
                               {choose_pass(request, cut, stages, tile_bits), choose_pass(request, 0, cut, tile_bits)}};
    const uint64_t cost = (found.passes[0].scatter + found.passes[1].scatter) * tile_bits + larger(cut, stages - cut);
    if (cost < least) least = cost, best = found;
  }
  return best;
}

// Neighbouring threads get neighbouring addresses.
static small_side side_of(const route_request *request, const small_transform_arguments *pass, const placement *place,
                          unsigned register_bits) {
  const transform_side plain = describe_side(NULL, 0, place);
  small_side side = {.row_pitch = plain.row_pitch,
                     .column_pitch = plain.column_pitch,
                     .index_mask = plain.index_mask,
                     .last_index = plain.last_index,
                     .reversed = plain.reversed,
                     .reversal_shift = plain.reversal_shift};
  const bit_set digit = coordinates_of(request, pass->digit);
  uint8_t bits[SMALL_MOST_TILE_BITS];
  const unsigned count = list_by_pitch(place, digit | coordinates_of(request, pass->passengers), bits);
  for (unsigned i = 0; i < count; i++) {
    const unsigned position = bits[i] < FIRST_COLUMN_BIT ? bits[i] : bits[i] - FIRST_COLUMN_BIT + pass->log_rows;
    const unsigned slot = has_bit(digit, bits[i])
                              ? position - pass->digit.low + pass->slot_low
                              : position - pass->passengers.low + (pass->slot_low ? 0 : pass->digit.bits);
    side.weights[i].position = 1U << position;
    side.weights[i].offset = SMALL_OFFSET(request->field->element_bytes, 1U << slot);
    if (i + register_bits >= count) side.register_pitch[i + register_bits - count] = bit_pitch(place, bits[i]);
  }
  return side;
}

static small_transform_arguments describe_pass(const route_request *request, const small_pass *here,
                                               unsigned register_bits) {
  const unsigned top = here->pass.low + here->pass.stages;
  const bool share_twiddles = here->passengers.low < top || here->passengers.low >= request->log_rows;
  small_transform_arguments pass = {.digit = {here->pass.low, here->pass.stages},
                                    .passengers = here->passengers,
                                    .slot_low = share_twiddles ? here->passengers.bits : 0,
                                    .log_rows = request->log_rows,
                                    .is_first = top == request->stages,
                                    .field = gpu_field_constants(request->field)};
  pass.source = side_of(request, &pass, here->pass.source, register_bits);
  pass.target = side_of(request, &pass, here->pass.target, register_bits);
  return pass;
}

// Tables of powers are in Montgomery form. A scale turns that into what Multiword::times_known takes for each piece.
static zkpoly_status acquire_twiddles(gpu_device *device, const route_request *request, element root,
                                      small_schedule *planned, zkpoly_error *error) {
  const field *f = request->field;
  const unsigned bits = 8 * f->element_bytes, pieces = SMALL_PIECES(f->element_bytes);
  const element one = element_from_integer(f, 1);
  powers_shape shape = {.base = root, .scale = one, .bits = request->log_rows - 1, .is_reversed = true};
  if (pieces > 1) shape.scale = element_invert(f, element_shift(f, one, bits - bits / pieces - 32));
  for (unsigned k = 0; k < pieces; k++) {
    void *table = NULL;
    TRY(acquire_powers(device, f, &shape, &table, error));
    planned->twiddles[k] = table;
    for (unsigned i = 0; i < planned->pass_count; i++) planned->passes[i].twiddles[k] = table;
    shape.scale = element_shift(f, shape.scale, bits / pieces);
  }
  return ZKPOLY_OK;
}

static zkpoly_status create(gpu_device *device, const route_request *request, schedule **created, zkpoly_error *error) {
  const field *f = request->field;
  const unsigned bytes = f->element_bytes;
  const uint64_t elements = request->columns << request->log_rows, share = divide_up(elements, device->multiprocessors);
  const bool heavy = share > LIGHT_SHARE;
  const unsigned tile_bits = SMALL_TILE_BITS(bytes, heavy);
  const unsigned planes = (1 + SMALL_PIECES(bytes)) * bytes / SMALL_PACKET_BYTES(bytes);
  const unsigned shared_bytes = planes * SMALL_OFFSET(bytes, 1U << tile_bits);
  if (!request->stages || device->multiprocessors < LEAST_MULTIPROCESSORS || share > largest_shares[f->width] ||
      elements * bytes > device->l2_bytes || shared_bytes > device->shared_bytes_per_block) {
    return ZKPOLY_OK;
  }
  const unsigned general_tile_bits = TRANSFORM_REGISTER_BITS(bytes) + TRANSFORM_THREAD_BITS(bytes);
  if (share > BUSY_SHARE && request->stages <= general_tile_bits) return ZKPOLY_OK;
  const small_route found = choose_small_route(request, tile_bits);
  for (unsigned i = 0; i < found.pass_count; i++) {
    if (share > BUSY_SHARE && found.passes[i].scatter > 2 * LINE_BYTES / SECTOR_BYTES) return ZKPOLY_OK;
  }
  if (!found.pass_count) return ZKPOLY_OK;
  small_schedule *planned = calloc(1, sizeof *planned);
  if (!planned) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for a transform's plan");
  *created = &planned->base;
  TRY(coset_prepare(device, request, &planned->coset, error));
  planned->base = (schedule){planned->coset.workspace_bytes, found.pass_count == 1};
  planned->threads = 1U << SMALL_THREAD_BITS(bytes, heavy);
  planned->shared_bytes = shared_bytes;
  planned->pass_count = found.pass_count;
  for (unsigned i = 0; i < found.pass_count; i++) {
    planned->passes[i] = describe_pass(request, &found.passes[i], SMALL_REGISTER_BITS(bytes, heavy));
  }
  small_transform_arguments *last = &planned->passes[found.pass_count - 1];
  last->is_scaled = request->inverse;
  if (request->inverse)
    gpu_montgomery_words(f, last->scale, element_invert(f, element_from_integer(f, only_bit(request->log_rows))));
  TRY(gpu_kernel_load(device, f->width, heavy ? KERNEL_small_transform_heavy : KERNEL_small_transform_light,
                      &planned->kernel, error));
  return acquire_twiddles(device, request, request->root, planned, error);
}

static void destroy(gpu_device *device, schedule *self) {
  small_schedule *planned = (small_schedule *)self;
  for (unsigned k = 0; k < SMALL_MOST_PIECES && planned->twiddles[k]; k++)
    table_release(device->tables, planned->twiddles[k]);
  free(planned);
}

static zkpoly_status run(gpu_device *device, const schedule *self, const transform_batch *batch, void *stream,
                         zkpoly_error *error) {
  const small_schedule *planned = (const small_schedule *)self;
  transform_twist coset = {0};
  TRY(coset_enqueue(device, &planned->coset, batch, &coset, stream, error));
  for (unsigned i = 0; i < SMALL_MOST_PASSES && i < planned->pass_count; i++) {
    small_transform_arguments pass = planned->passes[i];
    const bool is_last = !pass.digit.low;
    pass.source.base = pass.is_first ? batch->input : batch->middle;
    pass.target.base = is_last ? batch->output : batch->middle;
    pass.positions = (uint32_t)(batch->columns << pass.log_rows);
    memcpy(pass.coset, coset.factors, sizeof pass.coset);
    if (pass.is_first && !planned->coset.inverse) pass.opening_factors = coset.factor_count;
    if (is_last && planned->coset.inverse) pass.closing_factors = coset.factor_count;

    const unsigned tile_bits = pass.digit.bits + pass.passengers.bits;
    const uint64_t span =
        only_bit((unsigned)larger(pass.digit.low + pass.digit.bits, pass.passengers.low + pass.passengers.bits));
    TRY(gpu_launch(device, planned->kernel, round_up(pass.positions, span) >> tile_bits, planned->threads,
                   planned->shared_bytes, &pass, stream, error));
  }
  return ZKPOLY_OK;
}

const schedule_kind small_schedules = {create, run, destroy};
