#include "plugin/tuning.h"

#include "support/bits.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

const tuning cpu_tuning = {
    .job_cost = 1e4, .term_cost = 1, .point_cost = 4e3, .pass_cost = 2, .group_bytes = GIB, .tree_bytes = 2 * GIB};
const tuning gpu_tuning = {
    .job_cost = 2e7,
    .term_cost = 0.17,
    .point_cost = 100,
    .pass_cost = 12,
    .group_bytes = GIB,
    .tree_bytes = 4 * GIB,
    .stores_weights = true,
    .small_job_cost = 6e5,
    .few_products = 1,
    .least_tile_bytes = 4 * MIB,
    .most_tile_bytes = 128 * MIB,
    .line_bytes = 256,
    .piece_bytes = 8 * MIB,
};

static double words(const field *f) { return (double)f->element_bytes / sizeof(uint32_t); }

double product_cost(const field *f) { return words(f) * words(f); }

double pass_cost(const tuning *tune, const field *f) { return words(f) * tune->pass_cost; }

// A butterfly serves two elements, and costs about four of a dot product's terms, which are seldom reduced.
double transform_cost(const tuning *tune, const field *f, uint64_t length) {
  return 2 * floor_log2(length) * product_cost(f) + 2 * pass_cost(tune, f);
}

// The powers of each point count as one more result.
double direct_cost(const tuning *tune, const field *f, uint64_t length, uint64_t points, uint64_t results) {
  double terms = (double)length * (double)(results + points);
  return f->degree * (terms * tune->term_cost * product_cost(f) + (double)points * words(f) * tune->point_cost);
}
