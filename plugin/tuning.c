#include "plugin/tuning.h"

#include "support/bits.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

const tuning cpu_tuning = {.job_cost = 1e4,
                           .term_cost = 1,
                           .power_cost = 1,
                           .point_cost = 4e3,
                           .pass_cost = 2,
                           .stage_cost = 2,
                           .group_bytes = GIB,
                           .tree_bytes = 2 * GIB};
const tuning gpu_tuning = {
    .job_cost = 2.5e7,
    .term_cost = 0.22,
    .point_cost = 1500,
    .pass_cost = 12,
    .stage_cost = 0.4,
    .group_bytes = GIB,
    .tree_bytes = 4 * GIB,
    .stores_weights = true,
    .small_job_cost = 4e5,
    .copy_cost = 1.2,
    .few_products = 1.5,
    .least_tile_bytes = 4 * MIB,
    .most_tile_bytes = 128 * MIB,
    .line_bytes = 256,
    .piece_bytes = 8 * MIB,
};

static double words(const field *f) { return (double)f->element_bytes / sizeof(uint32_t); }

double product_cost(const field *f) { return words(f) * words(f); }

double pass_cost(const tuning *tune, const field *f) { return words(f) * tune->pass_cost; }

double transform_cost(const tuning *tune, const field *f, uint64_t length) {
  return tune->stage_cost * floor_log2(length) * product_cost(f) + 2 * pass_cost(tune, f);
}

double direct_cost(const tuning *tune, const field *f, uint64_t length, uint64_t points, uint64_t results) {
  double terms = (double)length * ((double)results * tune->term_cost + (double)points * tune->power_cost);
  return f->degree * (terms * product_cost(f) + (double)points * words(f) * tune->point_cost);
}

static double elements(const matrix *m) { return (double)m->rows * (double)m->columns * m->degree; }

static double cost_on_cpu(const plan_shape *shape) {
  const field *f = shape->field;
  const matrix *output = &shape->matrices[ROLE_OUTPUT];
  double inputs = elements(&shape->matrices[ROLE_INPUT]), outputs = elements(output);
  double each = transform_cost(&cpu_tuning, f, larger(shape->domain, 2));
  double interpolation = shape->from_values ? inputs * each : 0;
  if (shape->operation != ZKPOLY_OP_EVALUATE) return interpolation + (inputs > outputs ? inputs : outputs) * each;
  return interpolation + direct_cost(&cpu_tuning, f, shape->length, shape->point_count, output->rows * output->columns);
}

// On the CPU a product's time grows about as an element's size does, and not as its square.
bool cpu_is_faster(const tuning *tune, unsigned threads, const plan_shape *shape) {
  const field *f = shape->field;
  double products = (double)shape->point_count * f->degree;
  if (shape->operation == ZKPOLY_OP_EVALUATE && products <= threads * tune->few_products) return true;
  double copied = (elements(&shape->matrices[ROLE_INPUT]) + elements(&shape->matrices[ROLE_OUTPUT])) * words(f);
  return cost_on_cpu(shape) / words(f) < threads * (tune->small_job_cost + copied * tune->copy_cost);
}
