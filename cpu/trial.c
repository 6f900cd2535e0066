#include "cpu/trial.h"

#include <cmocka.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/kernels/levels.h"
#include "cpu/step.h"
#include "support/bits.h"

enum { POOLS = 4, GUARD_BYTES = 64 };
static const unsigned thread_counts[POOLS] = {1, 2, 7, 64};

static const struct {
  const char *name;
  element modulus;
  unsigned degree;
} field_list[] = {
    {.name = "babybear", .degree = 4},
    {.name = "koalabear", .degree = 1},
    {.modulus = {{12289}}, .degree = 1},
    {.name = "goldilocks", .degree = 2},
    {.name = "goldilocks", .degree = 1},
    {.modulus = {{0x3a00000000000001}}, .degree = 3},
    {.name = "bn254", .degree = 1},
    {.name = "bls12_381", .degree = 1},
    {.name = "stark252", .degree = 2},
    {.name = "bw6_761", .degree = 1},
    {.modulus = {{0x2b400001, 0, 0, 1}}, .degree = 1},
    {.modulus = {{0xffffffffe9000001, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, INT64_MAX}}, .degree = 1},
    {.modulus = {{CIRCLE_MODULUS}}, .degree = 1},
    {.modulus = {{0xfff00001}}, .degree = 2},
    {.modulus = {{0xffffffffffe40001}}, .degree = 1},
    {.modulus = {{0x110001, 1}}, .degree = 1},
    {.modulus = {{0xffffffffff820001, UINT64_MAX}}, .degree = 2},
    {.modulus = {{0xffffffffffa20001, UINT64_MAX, UINT64_MAX}}, .degree = 1},
    {.modulus = {{0xffffffffffaf0001, UINT64_MAX, UINT64_MAX, UINT64_MAX}}, .degree = 1},
    {.modulus = {{0x530001, 0, 0, 0, 0x80000000000}}, .degree = 1},
    {.modulus = {{0xffffffffff990001, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}}, .degree = 1},
    {.modulus = {{0x110001, 0, 0, 0, 0, 0, 1}}, .degree = 1},
    {.modulus = {{0xfffffffffe6d0001, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                  UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}},
     .degree = 1},
};
#define FIELDS (sizeof field_list / sizeof field_list[0])

struct trial_rig {
  uint64_t state;
  unsigned levels;
  thread_pool *pools[POOLS];
  backend *backends[SIMD_LEVEL_COUNT][POOLS];
  field fields[FIELDS];
};

uint64_t draw(trial_rig *rig, uint64_t limit) {
  rig->state = rig->state * 6364136223846793005U + 1442695040888963407U;
  return (rig->state ^ rig->state >> 29) * 0x9e3779b97f4a7c15 / 3 % limit;
}

static uint64_t draw_word(trial_rig *rig) { return draw(rig, 1ULL << 32) << 32 | draw(rig, 1ULL << 32); }

// Extensions of built-in small fields are binomial. The others get a dense polynomial, found by trying.
static void open_field(trial_rig *rig, unsigned index) {
  uint64_t polynomial[ZKPOLY_MAX_DEGREE * FIELD_MAX_LIMBS];
  zkpoly_field_desc desc = {.size = sizeof desc, .form = !(index % 2), .name = field_list[index].name};
  if (!desc.name) desc.modulus = (zkpoly_scalar){&field_list[index].modulus, sizeof(element)};
  field *f = &rig->fields[index];
  assert_int_equal(field_init(f, &desc, NULL), ZKPOLY_OK);
  uint64_t bytes = field_list[index].degree * f->element_bytes;
  desc.degree = field_list[index].degree;
  for (unsigned tries = 0; field_init(f, &desc, NULL) != ZKPOLY_OK; tries++) {
    assert_true(tries < 100);
    for (unsigned i = 0; i < bytes / 8; i++) polynomial[i] = draw_word(rig);
    desc.polynomial = (zkpoly_scalar){polynomial, bytes};
  }
}

int open_rig(void **state) {
  trial_rig *rig = *state = calloc(1, sizeof *rig);
  rig->levels = usable_simd_levels();
  for (unsigned i = 0; i < FIELDS; i++) open_field(rig, i);
  for (unsigned i = 0; i < POOLS; i++) {
    assert_int_equal(pool_create(thread_counts[i], &rig->pools[i], NULL), ZKPOLY_OK);
    for (unsigned level = 0; level < rig->levels; level++) {
      assert_int_equal(setenv("ZKPOLY_CPU_LEVEL", simd_levels[level].name, 1), 0);
      assert_int_equal(cpu_open(rig->pools[i], &rig->backends[level][i], NULL), ZKPOLY_OK);
      assert_string_equal(rig->backends[level][i]->description, simd_levels[level].description);
    }
  }
  return 0;
}

int close_rig(void **state) {
  trial_rig *rig = *state;
  for (unsigned i = 0; i < POOLS; i++) {
    for (unsigned level = 0; level < rig->levels; level++)
      rig->backends[level][i]->call->close(rig->backends[level][i]);
    pool_destroy(rig->pools[i]);
  }
  free(rig);
  return 0;
}

const field *trial_field(const trial_rig *rig, unsigned index) { return index < FIELDS ? &rig->fields[index] : NULL; }

enum { RANDOM, ZERO, ONE, BELOW_P, P, ABOVE_P, ALL_ONES, BIT_RUN, PATTERNS };

static element draw_pattern(trial_rig *rig, const field *f, uint64_t pattern) {
  element x = {{pattern == ONE}};
  if (pattern >= BELOW_P && pattern <= ABOVE_P) {
    x = f->modulus;
    x.limb[0] += pattern - P;
  } else if (pattern == BIT_RUN) {
    uint64_t bits = 8 * f->element_bytes, end = draw(rig, bits + 1);
    for (uint64_t i = draw(rig, bits); i != end; i = (i + 1) % (bits + 1)) x.limb[i % bits / 64] |= 1ULL << i % 64;
  } else if (pattern == RANDOM || pattern == ALL_ONES) {
    for (unsigned i = 0; i < f->limbs; i++) x.limb[i] = pattern == RANDOM ? draw_word(rig) : UINT64_MAX;
  }
  return x;
}

extended draw_scalar(trial_rig *rig, const field *f, unsigned degree) {
  extended x = {0};
  for (unsigned k = 0; k < degree; k++) {
    element bytes = draw_pattern(rig, f, draw(rig, 4) ? RANDOM : draw(rig, PATTERNS));
    x.part[k] = element_load(f, &bytes);
  }
  return element_equal(x.part[0], (element){{0}}) ? draw_scalar(rig, f, degree) : x;
}

job_view draw_view(trial_rig *rig, uint64_t rows, uint64_t columns, unsigned degree) {
  uint64_t gap = draw(rig, 4) ? 0 : 1 + draw(rig, 5);
  if (draw(rig, 2)) return (job_view){degree, (rows + gap) * degree, 1, degree, false};
  return (job_view){(columns + gap) * degree, degree, 1, degree, false};
}

typedef struct operand {
  const field *field;
  job_view view;
  uint64_t rows;
  size_t bytes;
  char *memory;
} operand;

static operand draw_operand(trial_rig *rig, const field *f, job_view view, uint64_t rows, uint64_t columns) {
  operand x = {f, view, rows, 0, NULL};
  uint64_t last = (rows - 1) * view.row_stride + (columns - 1) * view.column_stride +
                  (larger(view.degree, 1) - 1) * view.part_stride;
  x.bytes = (last + 1) * f->element_bytes;
  x.memory = malloc(x.bytes);
  // Some operands have one pattern throughout, which drives sums to their bounds.
  uint64_t style = draw(rig, 3 * PATTERNS);
  for (size_t at = 0; at < x.bytes; at += f->element_bytes) {
    element value = draw_pattern(rig, f, style < PATTERNS ? style : draw(rig, PATTERNS) * draw(rig, 2));
    memcpy(x.memory + at, &value, f->element_bytes);
  }
  return x;
}

// Also gives the index at a position.
static uint64_t position_of(const operand *x, uint64_t index) {
  return x->view.reversed ? reverse_bits(index, floor_log2(x->rows)) : index;
}

static char *address(const operand *x, uint64_t position, uint64_t column, unsigned part) {
  return x->memory + (position * x->view.row_stride + column * x->view.column_stride + part * x->view.part_stride) *
                         x->field->element_bytes;
}

static extended get(const operand *x, uint64_t position, uint64_t column) {
  extended value = {0};
  for (unsigned k = 0; k < x->view.degree; k++) value.part[k] = element_load(x->field, address(x, position, column, k));
  return value;
}

static void put(const operand *x, uint64_t position, uint64_t column, extended value) {
  for (unsigned k = 0; k < x->view.degree; k++) element_store(x->field, address(x, position, column, k), value.part[k]);
}

static extended plus(const field *f, extended a, extended b, bool negate) {
  for (unsigned k = 0; k < f->degree; k++)
    a.part[k] = (negate ? element_subtract : element_add)(f, a.part[k], b.part[k]);
  return a;
}

static extended times(const field *f, extended a, extended b) { return extended_multiply(f, &a, &b); }

static const extended zero, one = {{{{1}}}};

// Decimation in time, out of place.
static void reference_transform(const field *f, element *out, const element *in, uint64_t count, uint64_t stride,
                                element root) {
  if (count == 1) {
    *out = *in;
    return;
  }
  uint64_t half = count / 2;
  element square = element_multiply(f, root, root), power = one.part[0];
  reference_transform(f, out, in, half, 2 * stride, square);
  reference_transform(f, out + half, in + stride, half, 2 * stride, square);
  for (uint64_t i = 0; i < half; i++, power = element_multiply(f, power, root)) {
    element odd = element_multiply(f, out[half + i], power);
    out[half + i] = element_subtract(f, out[i], odd);
    out[i] = element_add(f, out[i], odd);
  }
}

static void scale_by_powers(const field *f, element *x, uint64_t count, element power, element ratio) {
  for (uint64_t i = 0; i < count; i++, power = element_multiply(f, power, ratio))
    x[i] = element_multiply(f, x[i], power);
}

// In place, between coefficients in natural order and values in reversed order.
static void reference_circle(const job *work, element *x) {
  const field *f = work->field;
  const bool inverse = work->kind == JOB_INVERSE;
  uint32_t *twiddles = malloc(work->rows * sizeof *twiddles);
  circle_twiddles(&work->circle, inverse, 0, work->rows, twiddles);
  for (unsigned turn = 0, layers = floor_log2(work->rows); turn < layers; turn++) {
    uint64_t blocks = 1ULL << (inverse ? layers - 1 - turn : turn), half = work->rows / blocks / 2;
    for (uint64_t k = 0; k < work->rows / 2; k++) {
      element *u = &x[k + k / half * half], twiddle = {{twiddles[blocks + k / half]}};
      element v = inverse ? u[half] : element_multiply(f, u[half], twiddle), difference = element_subtract(f, *u, v);
      u[half] = inverse ? element_multiply(f, difference, twiddle) : difference;
      *u = element_add(f, *u, v);
    }
  }
  if (inverse) scale_by_powers(f, x, work->rows, element_invert(f, (element){{work->rows}}), one.part[0]);
  free(twiddles);
}

static void expect_circle(const job *work, operand a, operand out) {
  element *x = malloc(work->rows * sizeof *x);
  (work->kind == JOB_INVERSE ? &a : &out)->view.reversed ^= true;
  for (uint64_t j = 0; j < work->columns; j++) {
    for (uint64_t i = 0; i < work->rows; i++) x[i] = (i < a.rows ? get(&a, position_of(&a, i), j) : zero).part[0];
    reference_circle(work, x);
    for (uint64_t i = 0; i < work->rows; i++) put(&out, position_of(&out, i), j, (extended){{x[i]}});
  }
  free(x);
}

static void expect_transform(const trial *given, const operand *a, const operand *out) {
  const job *work = &given->work;
  const field *f = work->field;
  element *in = calloc(2 * work->rows, sizeof *in), *result = work->kind == JOB_REORDER ? in : in + work->rows;
  element ratio = (given->ratio ? given->ratio : &one)->part[0];
  for (uint64_t j = 0; j < work->columns; j++) {
    for (uint64_t i = 0; i < a->rows; i++) in[i] = get(a, position_of(a, i), j).part[0];
    if (work->kind == JOB_FORWARD) {
      scale_by_powers(f, in, a->rows, one.part[0], ratio);
      reference_transform(f, result, in, work->rows, 1, work->root);
    } else if (work->kind == JOB_INVERSE) {
      reference_transform(f, result, in, work->rows, 1, element_invert(f, work->root));
      scale_by_powers(f, result, work->rows, element_invert(f, element_from_integer(f, work->rows)),
                      element_invert(f, ratio));
    }
    for (uint64_t i = 0; i < work->rows; i++) put(out, position_of(out, i), j, (extended){{result[i]}});
  }
  free(in);
}

static extended reference_inverse(const field *f, extended x) {
  extended others = one, conjugate = x;
  for (unsigned k = 1; k < f->degree; k++) {
    extended image = {0};
    for (unsigned i = 0; i < f->degree; i++) {
      image = plus(f, image, times(f, f->frobenius[i], (extended){{conjugate.part[i]}}), false);
    }
    conjugate = image;
    others = times(f, others, conjugate);
  }
  return times(f, others, (extended){{element_invert(f, times(f, x, others).part[0])}});
}

static extended expect_element(const trial *given, const operand *operands, uint64_t position, uint64_t column) {
  const job *work = &given->work;
  const field *f = work->field;
  extended a = work->a.degree ? get(&operands[0], position, column) : one;
  extended b = work->b.degree ? get(&operands[1], position, column) : one;
  extended factor = given->factor ? *given->factor : one;
  switch (work->kind) {
    case JOB_ADD:
    case JOB_SUBTRACT:
      return plus(f, a, b, work->kind == JOB_SUBTRACT);
    case JOB_PRODUCT:
      return times(f, plus(f, times(f, a, b), get(&operands[2], position, column), true), factor);
    case JOB_POWERS:
      b = extended_power(f, given->ratio ? given->ratio : &one, position_of(&operands[3], position));
      return times(f, times(f, a, b), factor);
    case JOB_RAISE:
      return extended_power(f, &a, 1ULL << work->squarings);
    case JOB_IS_ZERO:
      return memcmp(&a, &zero, sizeof a) ? zero : one;
    default:
      return reference_inverse(f, a);
  }
}

static extended expect_sum(const job *work, const operand *a, const operand *b, uint64_t column, uint64_t point) {
  const field *f = work->field;
  extended total = {0}, z = get(b, 0, point);
  for (uint64_t i = work->rows; i-- > 0;) {
    total = work->kind == JOB_DOT ? plus(f, total, times(f, get(a, i, column), get(b, i, point)), false)
                                  : plus(f, times(f, total, z), get(a, position_of(a, i), column), false);
  }
  return total;
}

static void expect_output(const trial *given, const operand *operands, uint64_t columns) {
  const job *work = &given->work;
  if (evaluates_values(work)) {
    // The inverse transform on this coset leaves the coefficients of f(ratio x).
    extended shift = {{element_invert(work->field, (given->ratio ? given->ratio : &one)->part[0])}};
    operand steps[] = {operands[0], operands[1], operands[2], operands[3]};
    steps[0].memory = malloc(steps[0].bytes);
    trial next = {.work = *work, .ratio = &shift};
    next.work.kind = JOB_INVERSE;
    expect_transform(&next, operands, steps);
    next.work.kind = JOB_EVALUATE;
    next.work.root = zero.part[0];
    expect_output(&next, steps, columns);
    free(steps[0].memory);
    return;
  }
  const operand *out = &operands[3];
  if (work->on_circle) {
    expect_circle(work, operands[0], *out);
    return;
  }
  if (work->kind <= JOB_REORDER) {
    expect_transform(given, operands, out);
    return;
  }
  for (uint64_t k = 0; k < out->rows * columns; k++) {
    uint64_t i = k / columns, j = k % columns;
    zkpoly_pair pair = work->pairs ? work->pairs[i] : (zkpoly_pair){(uint32_t)j, (uint32_t)i};
    put(out, i, j,
        work->kind < JOB_DOT ? expect_element(given, operands, i, j)
                             : expect_sum(work, &operands[0], &operands[1], pair.polynomial, pair.point));
  }
}

static bool matches(trial_rig *rig, backend *cpu, const trial *given, const operand *operands, const char *before) {
  step *prepared = NULL;
  assert_int_equal(cpu->call->prepare(cpu, &given->work, &prepared, NULL), ZKPOLY_OK);
  uint64_t bytes = given->in_place ? prepared->in_place_workspace_bytes : prepared->workspace_bytes;
  // At every alignment that an element may have, and with nothing after it.
  size_t skew = draw(rig, 16) * smaller(given->work.field->element_bytes, 8);
  char *block = malloc(skew + operands[3].bytes);
  char *workspace = malloc(bytes + GUARD_BYTES), *out = memcpy(block + skew, before, operands[3].bytes);
  char guard[GUARD_BYTES];
  memset(workspace, 0xa5, smaller(bytes, 1 << 18));
  memcpy(workspace + bytes, memset(guard, 0x5a, sizeof guard), sizeof guard);
  job_data data = {given->in_place ? out : operands[0].memory,
                   operands[1].memory,
                   operands[2].memory,
                   out,
                   workspace,
                   given->ratio,
                   given->factor};
  assert_int_equal(cpu->call->run(cpu, prepared, &data, NULL, NULL), ZKPOLY_OK);
  bool same = !memcmp(out, operands[3].memory, operands[3].bytes) && !memcmp(workspace + bytes, guard, sizeof guard);
  cpu->call->discard(cpu, prepared);
  free(workspace);
  free(block);
  return same;
}

void run_trial(trial_rig *rig, const trial *given) {
  const job *work = &given->work;
  const field *f = work->field;
  bool sums = work->kind >= JOB_DOT;
  uint64_t out_rows = sums ? work->points : work->rows, out_columns = work->pairs ? 1 : work->columns;
  operand operands[4];
  operands[0] = draw_operand(rig, f, work->a, work->kind == JOB_FORWARD ? work->input_rows : work->rows, work->columns);
  operands[1] =
      draw_operand(rig, f, work->b, work->kind == JOB_EVALUATE ? 1 : work->rows, sums ? work->points : work->columns);
  operands[2] = draw_operand(rig, f, work->c, work->rows, work->columns);
  operands[3] = draw_operand(rig, f, work->out, work->pairs ? work->pair_count : out_rows, out_columns);
  if (given->in_place) memcpy(operands[3].memory, operands[0].memory, operands[3].bytes);
  char *before = memcpy(malloc(operands[3].bytes), operands[3].memory, operands[3].bytes);
  expect_output(given, operands, out_columns);

  // Each level runs on one thread and on one of the larger pools.
  for (unsigned i = 0, turn = (unsigned)draw(rig, POOLS - 1); i < rig->levels * POOLS; i++) {
    if (i % POOLS && i % POOLS != 1 + (turn + i / POOLS) % (POOLS - 1)) continue;
    if (matches(rig, rig->backends[i / POOLS][i % POOLS], given, operands, before)) continue;
    fail_msg("job %d on a %u-bit field, %" PRIu64 " x %" PRIu64 ", row strides %" PRIu64 " and %" PRIu64
             ", reversed %d and %d, in place %d, is wrong at level %s with %u threads",
             work->kind, f->bits, work->rows, work->columns, work->a.row_stride, work->out.row_stride, work->a.reversed,
             work->out.reversed, given->in_place, simd_levels[i / POOLS].name, thread_counts[i % POOLS]);
  }
  free(before);
  for (unsigned i = 0; i < 4; i++) free(operands[i].memory);
}
