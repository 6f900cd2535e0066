// The choices for jobs that are too large to run on the stand-in driver.
#include "gpu/matrix_shape.h"

#include <cmocka.h>

#include "gpu/kernels/matrix.h"

static const gpu_device device = {.multiprocessors = 132, .shared_bytes_per_block = 64 << 10};

// The fold alone needs no workspace, but it is tens of times slower.
static void large_jobs_take_the_matrix_product_in_a_bounded_workspace(void **state) {
  (void)state;
  for (unsigned words = 1; words <= KERNEL_MAX_WORDS; words += words > 1 ? 2 : 1) {
    for (uint64_t points = 37; points < 1 << 20; points *= 3) {
      const matrix_problem problem = {&device,         WEIGHTS_OF_COEFFICIENTS, .words = words,
                                      .degree = 1,     .rows = 1000003,         .columns = 3,
                                      .points = points};
      const matrix_shape shape = matrix_shape_choose(&problem);
      const matrix_workspace sizes = matrix_workspace_of(&problem, &shape);
      assert_true(shape.pieces > 0 && matrix_tile_fits(&problem, shape.tile));
      assert_true(sizes.table_bytes + sizes.pieces_bytes <= (uint64_t)device.multiprocessors << 20);
    }
  }
}

// More would overflow the tensor cores' sums.
static void pieces_cover_the_rows_within_their_limit(void **state) {
  (void)state;
  for (unsigned variant = 0; variant < 4; variant++) {
    const bool reversed = variant & 1;
    for (uint64_t rows = 1; rows <= UINT64_C(1) << 32; rows += reversed ? rows : rows / 3 + 1) {
      const matrix_problem problem = {&device, variant & 2 ? WEIGHTS_OF_COEFFICIENTS : WEIGHTS_GIVEN, .words = 1,
                                      .rows = rows, .reversed = reversed};
      for (uint64_t wanted = 0; wanted < 1 << 20; wanted += wanted + 3) {
        matrix_shape shape = {0};
        matrix_shape_split(&problem, wanted, &shape);
        assert_true(shape.piece_rows <= MATRIX_MOST_ROWS && shape.pieces <= rows);
        assert_true(shape.pieces * shape.piece_rows >= rows);
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(large_jobs_take_the_matrix_product_in_a_bounded_workspace),
      cmocka_unit_test(pieces_cover_the_rows_within_their_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
