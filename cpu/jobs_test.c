#include <cmocka.h>
#include <stdlib.h>

#include "cpu/trial.h"
#include "support/bits.h"

static uint64_t draw_columns(trial_rig *rig, uint64_t most) {
  static const uint64_t usual[] = {1, 1, 2, 3, 7, 8, 16, 33, 100, 256, 600};
  return larger(smaller(usual[draw(rig, sizeof usual / sizeof usual[0])], most), 1);
}

// So that a trial's reference takes milliseconds.
static uint64_t element_budget(const field *f) { return 1ULL << (14 - 2 * (f->limbs > 1) - 2 * (f->limbs > 6)); }

// Mersenne31's transforms are on the circle, here on a twin coset that is not standard.
static void draw_domain(trial_rig *rig, trial *given) {
  job *work = &given->work;
  unsigned bits = floor_log2(work->rows);
  work->on_circle = work->field->modulus.limb[0] == CIRCLE_MODULUS;
  if (work->on_circle) {
    work->circle = circle_standard_domain(circle_generator(bits + 1));
    work->circle.start = circle_power(circle_generator(CIRCLE_LOG_ORDER), 2 * draw(rig, 1 << 30) + 1);
    given->ratio = NULL;
  } else {
    work->root = element_power(work->field, field_root(work->field, bits), 2 * draw(rig, work->rows) + 1);
  }
}

// Small plans keep twiddles for the generator's coset.
static extended draw_shift(trial_rig *rig, const field *f) {
  return draw(rig, 3) ? draw_scalar(rig, f, 1) : (extended){{f->generator}};
}

static void try_transform(trial_rig *rig, const field *f, job_kind kind, uint64_t rows, uint64_t columns) {
  extended ratio = draw_shift(rig, f);
  trial given = {.work = {.kind = kind, .field = f, .rows = rows, .columns = columns, .input_rows = rows},
                 .ratio = kind != JOB_REORDER && draw(rig, 2) ? &ratio : NULL,
                 .in_place = draw(rig, 2)};
  job *work = &given.work;
  bool reversed = is_power_of_two(rows) && draw(rig, 2);
  if (kind != JOB_REORDER) draw_domain(rig, &given);
  if (kind == JOB_FORWARD && !given.in_place && draw(rig, 3)) {
    work->input_rows = rows >> draw(rig, floor_log2(rows) + 1);
    if (!reversed && draw(rig, 2)) work->input_rows -= draw(rig, work->input_rows);
  }
  work->a = draw_view(rig, work->input_rows, columns, 1);
  work->out = given.in_place ? work->a : draw_view(rig, rows, columns, 1);
  work->a.reversed = reversed;
  work->out.reversed = is_power_of_two(rows) && draw(rig, 2);
  run_trial(rig, &given);
}

static void transforms(void **state) {
  const field *f = NULL;
  for (unsigned index = 0; (f = trial_field(*state, index)); index++) {
    for (uint64_t rows = 1; rows <= smaller(element_budget(f), 1ULL << smaller(f->two_adicity, 32)); rows *= 2) {
      for (unsigned i = 0; i < 7; i++) {
        try_transform(*state, f, (job_kind)(i % 3), rows, draw_columns(*state, element_budget(f) / rows));
      }
      try_transform(*state, f, JOB_REORDER, 3 * (1 + draw(*state, rows)),
                    draw_columns(*state, element_budget(f) / rows));
    }
  }
}

// Dense matrices of the widths that provers use, in each pair of orders.
static void try_matrix(trial_rig *rig, const field *f, job_kind kind, unsigned bits, uint64_t columns,
                       unsigned orders) {
  extended ratio = draw_shift(rig, f);
  job_view dense = {columns, 1, 1, 1, false};
  trial given = {{kind, f, 1ULL << bits, columns, .a = dense, .out = dense, .input_rows = 1ULL << bits},
                 .ratio = draw(rig, 2) ? &ratio : NULL,
                 .in_place = draw(rig, 2)};
  draw_domain(rig, &given);
  if (kind == JOB_FORWARD && !given.in_place) given.work.input_rows >>= draw(rig, 3);
  given.work.a.reversed = orders & 1;
  given.work.out.reversed = orders & 2;
  run_trial(rig, &given);
}

static void dense_matrices(void **state) {
  static const uint64_t widths[] = {2, 3, 4, 5, 6, 7, 8, 11, 13, 20, 50};
  for (unsigned index = 0; index <= 3; index += 3) {
    for (unsigned i = 0; i < 4 * sizeof widths / sizeof widths[0]; i++) {
      unsigned bits = 8 + (unsigned)draw(*state, 3);
      try_matrix(*state, trial_field(*state, index), (job_kind)draw(*state, 2), bits, widths[i / 4], i % 4);
    }
  }
}

// These have three passes, several slabs, or enough data to be fetched ahead.
static void large_transforms(void **state) {
  const field *babybear = trial_field(*state, 0), *goldilocks = trial_field(*state, 3);
  try_matrix(*state, babybear, JOB_FORWARD, 21, 1, 2);
  try_matrix(*state, goldilocks, JOB_INVERSE, 17, 3, 0);
  try_matrix(*state, babybear, JOB_FORWARD, 12, 100, 3);
  try_transform(*state, goldilocks, JOB_INVERSE, 1 << 13, 37);
  try_transform(*state, trial_field(*state, 6), JOB_FORWARD, 1 << 14, 3);
}

static void circle_transforms(void **state) {
  const field *f = trial_field(*state, 12);
  for (unsigned bits = 0; bits <= 13; bits++) {
    for (unsigned i = 0; i < 16; i++) {
      uint64_t most = element_budget(f) >> bits;
      try_transform(*state, f, (job_kind)(i % 2), 1ULL << bits, draw_columns(*state, most));
      if (i < 8) try_matrix(*state, f, (job_kind)(i % 2), bits + 2, draw_columns(*state, most), i / 2);
    }
  }
  try_matrix(*state, f, JOB_INVERSE, 21, 1, 1);
  try_matrix(*state, f, JOB_INVERSE, 17, 3, 0);
  try_matrix(*state, f, JOB_INVERSE, 12, 100, 1);
}

static unsigned draw_degree(trial_rig *rig, const field *f) { return draw(rig, 3) ? f->degree : 1; }

// Sometimes repeats a row or a column.
static job_view draw_input(trial_rig *rig, const job *work, const job_view *like) {
  job_view view = draw(rig, 2) ? *like : draw_view(rig, work->rows, work->columns, draw_degree(rig, work->field));
  if (!draw(rig, 8)) view.row_stride = 0;
  if (!draw(rig, 8)) view.column_stride = 0;
  return view;
}

static void try_pointwise(trial_rig *rig, const field *f, job_kind kind) {
  uint64_t rows = 1ULL << draw(rig, 14 - smaller(f->limbs, 6));
  bool reversed = draw(rig, 2);
  if (!reversed) rows += draw(rig, rows);
  extended ratio = draw_scalar(rig, f, draw_degree(rig, f)), factor = draw_scalar(rig, f, draw_degree(rig, f));
  trial given = {.work = {.kind = kind, .field = f, .rows = rows, .columns = draw_columns(rig, 2000 / rows)}};
  job *work = &given.work;
  work->out = draw_view(rig, rows, work->columns, f->degree);
  work->out.reversed = reversed;
  given.in_place = draw(rig, 2);
  if (given.in_place || kind != JOB_POWERS || draw(rig, 2)) {
    work->a = given.in_place ? work->out : draw_input(rig, work, &work->out);
  }
  if (kind <= JOB_SUBTRACT || (kind == JOB_PRODUCT && draw(rig, 3))) work->b = draw_input(rig, work, &work->out);
  if (kind == JOB_PRODUCT && draw(rig, 2)) work->c = draw_input(rig, work, &work->out);
  if ((kind == JOB_PRODUCT || kind == JOB_POWERS) && draw(rig, 3)) given.factor = &factor;
  if (kind == JOB_POWERS && draw(rig, 8)) given.ratio = &ratio;
  if (kind == JOB_RAISE) work->squarings = (unsigned)draw(rig, 4);
  run_trial(rig, &given);
}

static void pointwise_jobs(void **state) {
  const field *f = NULL;
  for (unsigned index = 0; (f = trial_field(*state, index)); index++) {
    for (job_kind kind = JOB_ADD; kind <= JOB_INVERT; kind++) {
      for (unsigned i = 0; i < 12; i++) try_pointwise(*state, f, kind);
    }
  }
}

static void try_sum(trial_rig *rig, const field *f, job_kind kind, uint64_t rows) {
  unsigned degree = draw_degree(rig, f);
  bool reversed = draw(rig, 3) == 0;
  if (!reversed) rows += draw(rig, rows);
  trial given = {.work = {.kind = kind, .field = f, .rows = rows}};
  job *work = &given.work;
  work->columns = draw_columns(rig, element_budget(f) / rows);
  work->points = draw_columns(rig, element_budget(f) / rows / work->columns);
  work->a = draw_view(rig, rows, work->columns, 1);
  work->a.reversed = reversed;
  work->b = draw_view(rig, kind == JOB_DOT ? rows : 1, work->points, degree);
  work->out = draw_view(rig, work->points, work->columns, degree);
  zkpoly_pair pairs[40];
  if (draw(rig, 4) == 0) {
    work->pairs = pairs;
    work->pair_count = 1 + draw(rig, rows < 1000 ? 40 : 2);
    work->out = draw_view(rig, work->pair_count, 1, degree);
    for (unsigned i = 0; i < work->pair_count; i++) {
      pairs[i] = (zkpoly_pair){(uint32_t)draw(rig, work->columns), (uint32_t)draw(rig, work->points)};
    }
  }
  run_trial(rig, &given);
}

static void try_values(trial_rig *rig, const field *f, unsigned bits, bool reversed, uint64_t columns) {
  unsigned degree = draw_degree(rig, f);
  extended ratio = draw_scalar(rig, f, 1);
  trial given = {.work = {.kind = JOB_EVALUATE, .field = f, .rows = 1ULL << bits},
                 .ratio = draw(rig, 2) ? &ratio : NULL};
  job *work = &given.work;
  work->root = element_power(f, field_root(f, bits), 2 * draw(rig, work->rows) + 1);
  work->columns = columns;
  work->points = draw_columns(rig, larger(element_budget(f) / work->rows / work->columns, 2));
  work->a = draw_view(rig, work->rows, work->columns, 1);
  work->a.reversed = reversed;
  work->b = draw_view(rig, 1, work->points, degree);
  work->out = draw_view(rig, work->points, work->columns, degree);
  run_trial(rig, &given);
}

// In plain fields the points include 1 and -1, which are in the subgroup.
static void evaluations_from_values(void **state) {
  const field *f = NULL;
  for (unsigned index = 0; (f = trial_field(*state, index)); index++) {
    for (unsigned bits = 0; bits <= smaller(floor_log2(element_budget(f)), f->two_adicity); bits++) {
      for (unsigned i = 0; i < 2; i++) try_values(*state, f, bits, i, draw_columns(*state, element_budget(f) >> bits));
    }
  }
  for (unsigned i = 0; i < 2; i++) try_values(*state, trial_field(*state, 3), 10, i, 100);
}

static void sums(void **state) {
  const field *f = NULL;
  for (unsigned index = 0; (f = trial_field(*state, index)); index++) {
    for (uint64_t rows = 1; rows <= 2 * element_budget(f); rows *= 2) {
      for (unsigned i = 0; i < 6; i++) try_sum(*state, f, i % 2 ? JOB_DOT : JOB_EVALUATE, rows);
    }
    if (index % 3 == 0) try_sum(*state, f, JOB_DOT, (512 << 10) / f->element_bytes);
  }
}

static void an_unknown_level_is_refused(void **state) {
  (void)state;
  backend *opened = NULL;
  zkpoly_error error;
  assert_int_equal(setenv("ZKPOLY_CPU_LEVEL", "mmx", 1), 0);
  assert_int_equal(cpu_open(NULL, &opened, &error), ZKPOLY_BAD_OPTION);
  assert_string_equal(error.message, "ZKPOLY_CPU_LEVEL is \"mmx\"; it must be portable, avx2, avx512 or ifma");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(transforms),
                                     cmocka_unit_test(pointwise_jobs),
                                     cmocka_unit_test(sums),
                                     cmocka_unit_test(evaluations_from_values),
                                     cmocka_unit_test(dense_matrices),
                                     cmocka_unit_test(large_transforms),
                                     cmocka_unit_test(circle_transforms),
                                     cmocka_unit_test(an_unknown_level_is_refused)};
  return cmocka_run_group_tests(tests, open_rig, close_rig);
}
