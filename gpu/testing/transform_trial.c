#include "gpu/testing/transform_trial.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// cmocka needs the headers above first.
#include <cmocka.h>

#include "gpu/stand_in/stand_in.h"
#include "support/bits.h"

#define assert_ok(call) assert_int_equal(call, ZKPOLY_OK)

static uint64_t draw(uint64_t *seed, uint64_t bound) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (*seed >> 24) % bound;
}

static job_view draw_view(uint64_t *seed, uint64_t rows, uint64_t columns) {
  const uint64_t gap = draw(seed, 3) ? 0 : draw(seed, 5);
  const bool interleaved = draw(seed, 2);
  return (job_view){.row_stride = interleaved ? columns + gap : 1,
                    .column_stride = interleaved ? 1 : rows + gap,
                    .degree = 1,
                    .reversed = is_power_of_two(rows) && draw(seed, 2)};
}

trial draw_trial(uint64_t *seed, const field *f, unsigned log_elements) {
  const unsigned log_rows = (unsigned)draw(seed, log_elements + 1);
  const job_kind kinds[] = {JOB_FORWARD, JOB_FORWARD, JOB_INVERSE, JOB_INVERSE, JOB_REORDER};
  trial t = {.work = {.kind = kinds[draw(seed, 5)], .field = f, .rows = UINT64_C(1) << log_rows}};
  job *work = &t.work;
  work->columns = 1 + draw(seed, UINT64_C(1) << draw(seed, log_elements - log_rows + 1));
  if (work->kind == JOB_REORDER && draw(seed, 2)) work->rows -= draw(seed, work->rows);
  work->input_rows = work->rows;
  if (work->kind == JOB_FORWARD && draw(seed, 2)) {
    work->input_rows = draw(seed, 2) ? work->rows >> draw(seed, smaller(log_rows, 4) + 1) : 1 + draw(seed, work->rows);
  }
  work->on_circle = f->modulus.limb[0] == CIRCLE_MODULUS && work->kind != JOB_REORDER;
  const uint64_t odd = 1 + 2 * draw(seed, 64);
  if (work->on_circle) {
    work->circle = circle_standard_domain(circle_power(circle_generator(log_rows + 1), odd));
  } else if (work->kind != JOB_REORDER) {
    work->root = element_power(f, field_root(f, log_rows), odd);
  }
  work->a = draw_view(seed, work->input_rows, work->columns);
  work->out = draw_view(seed, work->rows, work->columns);
  t.in_place = work->input_rows == work->rows && draw(seed, 2);
  if (t.in_place) work->out.row_stride = work->a.row_stride, work->out.column_stride = work->a.column_stride;
  t.ratio.part[0] = element_from_integer(
      f, work->kind != JOB_REORDER && !work->on_circle && draw(seed, 2) ? 2 + draw(seed, 1000) : 1);
  t.misalignment = 8 * (unsigned)draw(seed, 2);
  return t;
}

static uint64_t offset_of(const job *work, const job_view *view, uint64_t rows, uint64_t index, uint64_t column) {
  const uint64_t position = view->reversed ? reverse_bits(index, floor_log2(rows)) : index;
  return (position * view->row_stride + column * view->column_stride) * work->field->element_bytes;
}

static uint64_t span_of(const job *work, const job_view *view, uint64_t rows) {
  return offset_of(work, view, rows, rows - 1, work->columns - 1) + work->field->element_bytes;
}

static void transform_on_host(const field *f, const element *from, uint64_t stride, element *to, uint64_t count,
                              element root) {
  if (count == 1) {
    *to = *from;
    return;
  }
  const element square = element_multiply(f, root, root);
  transform_on_host(f, from, 2 * stride, to, count / 2, square);
  transform_on_host(f, from + stride, 2 * stride, to + count / 2, count / 2, square);
  element power = element_from_integer(f, 1);
  for (element *even = to, *odd = to + count / 2; even < to + count / 2; even++, odd++) {
    const element product = element_multiply(f, *odd, power);
    *odd = element_subtract(f, *even, product);
    *even = element_add(f, *even, product);
    power = element_multiply(f, power, root);
  }
}

static void scale_by_powers(const field *f, element *values, uint64_t count, element first, element ratio) {
  for (uint64_t i = 0; i < count; i++, first = element_multiply(f, first, ratio)) {
    values[i] = element_multiply(f, values[i], first);
  }
}

// Between natural coefficients and natural values, by the layers that job.h defines.
static void circle_on_host(const job *work, element *from, element *to) {
  const field *f = work->field;
  const unsigned layers = floor_log2(work->rows);
  const bool inverse = work->kind == JOB_INVERSE;
  for (uint64_t i = 0; inverse && i < work->rows; i++) to[reverse_bits(i, layers)] = from[i];
  element *x = inverse ? to : from;
  for (unsigned done = 0; done < layers; done++) {
    const unsigned layer = inverse ? layers - 1 - done : done;
    const uint64_t half = work->rows >> (layer + 1);
    uint32_t *twiddles = malloc(sizeof *twiddles << layer);
    assert_non_null(twiddles);
    circle_twiddles(&work->circle, inverse, UINT64_C(1) << layer, UINT64_C(1) << layer, twiddles);
    for (uint64_t k = 0; k < work->rows / 2; k++) {
      element *u = x + k / half * half + k, *v = u + half;
      const element twiddle = {{twiddles[k / half]}}, other = inverse ? *v : element_multiply(f, *v, twiddle);
      *v = element_multiply(f, element_subtract(f, *u, other), inverse ? twiddle : (element){{1}});
      *u = element_add(f, *u, other);
    }
    free(twiddles);
  }
  if (inverse)
    scale_by_powers(f, to, work->rows, element_invert(f, element_from_integer(f, work->rows)), (element){{1}});
  for (uint64_t i = 0; !inverse && i < work->rows; i++) to[reverse_bits(i, layers)] = from[i];
}

static void write_expected(const trial *t, const char *input, char *output) {
  const job *work = &t->work;
  const field *f = work->field;
  const uint64_t rows = work->rows;
  element *from = calloc(2 * rows, sizeof *from), *to = work->kind == JOB_REORDER ? from : from + rows;
  assert_non_null(from);
  for (uint64_t column = 0; column < work->columns; column++) {
    for (uint64_t i = 0; i < work->input_rows; i++) {
      from[i] = element_load(f, input + offset_of(work, &work->a, work->input_rows, i, column));
    }
    if (work->on_circle) {
      memset(from + work->input_rows, 0, (rows - work->input_rows) * sizeof *from);
      circle_on_host(work, from, to);
    } else if (work->kind == JOB_FORWARD) {
      scale_by_powers(f, from, rows, element_from_integer(f, 1), t->ratio.part[0]);
      transform_on_host(f, from, 1, to, rows, work->root);
    } else if (work->kind == JOB_INVERSE) {
      transform_on_host(f, from, 1, to, rows, element_invert(f, work->root));
      scale_by_powers(f, to, rows, element_invert(f, element_from_integer(f, rows)),
                      element_invert(f, t->ratio.part[0]));
    }
    for (uint64_t i = 0; i < rows; i++) element_store(f, output + offset_of(work, &work->out, rows, i, column), to[i]);
  }
  free(from);
}

static char *random_memory(backend *gpu, uint64_t *seed, uint64_t bytes) {
  void *memory = NULL;
  assert_ok(gpu->call->allocate(gpu, ZKPOLY_SPACE_DEVICE, bytes + 1, &memory, NULL));
  for (uint64_t i = 0; i < bytes; i++) ((char *)memory)[i] = (char)(draw(seed, 8) ? draw(seed, 256) : 0xff);
  return memory;
}

void run_trial(backend *gpu, uint64_t *seed, const trial *t) {
  const job *work = &t->work;
  step *prepared = NULL;
  zkpoly_error error = {{0}};
  assert_ok(gpu->call->prepare(gpu, work, &prepared, &error));
  const uint64_t input_bytes = span_of(work, &work->a, work->input_rows);
  const uint64_t output_bytes = span_of(work, &work->out, work->rows);
  char *input = random_memory(gpu, seed, input_bytes + t->misalignment) + t->misalignment;
  char *output = t->in_place ? input : random_memory(gpu, seed, output_bytes + t->misalignment) + t->misalignment;
  if (t->input != INPUT_RANDOM) memset(input, t->input == INPUT_ALL_ONES ? 0xff : 0, input_bytes);
  if (t->input == INPUT_SPARSE) input[draw(seed, input_bytes)] = input[0] = 1;
  char *workspace =
      random_memory(gpu, seed, t->in_place ? prepared->in_place_workspace_bytes : prepared->workspace_bytes);
  char *expected = malloc(output_bytes);
  assert_non_null(expected);
  write_expected(t, input, memcpy(expected, output, output_bytes));

  const job_data data = {.a = input, .out = output, .workspace = workspace, .ratio = &t->ratio};
  if (gpu->call->run(gpu, prepared, &data, NULL, &error) != ZKPOLY_OK || memcmp(output, expected, output_bytes) != 0) {
    fail_msg("kind %d, %ju of %ju rows, %ju columns, strides %ju %ju to %ju %ju, reversed %d to %d, in place %d: %s",
             work->kind, work->input_rows, work->rows, work->columns, work->a.row_stride, work->a.column_stride,
             work->out.row_stride, work->out.column_stride, work->a.reversed, work->out.reversed, t->in_place,
             error.message);
  }
  free(expected);
  if (!t->in_place) gpu->call->release(gpu, ZKPOLY_SPACE_DEVICE, output - t->misalignment);
  gpu->call->release(gpu, ZKPOLY_SPACE_DEVICE, input - t->misalignment);
  gpu->call->release(gpu, ZKPOLY_SPACE_DEVICE, workspace);
  gpu->call->discard(gpu, prepared);
}

field field_of(zkpoly_field_desc desc) {
  field f;
  desc.size = sizeof desc;
  assert_ok(field_init(&f, &desc, NULL));
  return f;
}

opened open_device(uint64_t shared_kb, uint64_t multiprocessors, uint64_t l2_kb) {
  stand_in_settings *settings = stand_in_configure();
  settings->shared_kb = shared_kb;
  settings->multiprocessors = multiprocessors;
  settings->l2_kb = l2_kb;
  opened device = {0};
  assert_ok(gpu_open(0, &device.gpu, NULL));
  assert_ok(device.gpu->call->enter(device.gpu, true, &device.token, NULL));
  return device;
}

void close_device(opened device) {
  device.gpu->call->leave(device.gpu, device.token);
  device.gpu->call->close(device.gpu);
}
