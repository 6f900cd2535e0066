#include "gpu/operand.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/constants.h"
#include "support/failure.h"

_Static_assert(KERNEL_MAX_DEGREE == ZKPOLY_MAX_DEGREE, "kernels hold every part of an element");

static const element zero = {{0}};
static const element one = {{1}};

// Whether the basis is 1, x, x^2, ... modulo x^degree - w, and an element fills one access.
static bool is_small_binomial(const field *f) {
  unsigned degree = f->degree;
  if (degree != PACKED_ELEMENTS(field_words(f))) return false;
  element top_power = f->product[1][degree - 1].part[0];
  for (unsigned i = 0; i < degree; i++) {
    for (unsigned j = 0; j < degree; j++) {
      extended expected = {0};
      expected.part[(i + j) % degree] = i + j < degree ? one : top_power;
      if (memcmp(&expected, &f->product[i][j], sizeof expected) != 0) return false;
    }
  }
  return true;
}

bool gpu_extension_as_tower(const field *f, extension_constants *extension) {
  if (f->width != WIDTH_31 || f->degree != 4) return false;
  const extended *i_squared = &f->product[1][1], *u_squared = &f->product[2][2], iu = {.part[3] = {{1}}};
  if (!extended_is_base(i_squared) || memcmp(&f->product[1][2], &iu, sizeof iu) != 0) return false;
  if (!element_equal(u_squared->part[2], zero) || !element_equal(u_squared->part[3], zero)) return false;
  gpu_montgomery_words(f, extension->top_power, i_squared->part[0]);
  for (unsigned k = 0; k < 2; k++) gpu_montgomery_words(f, &extension->tower_square[k], u_squared->part[k]);
  return true;
}

// Appends the terms of part k, with equal coefficients next to each other.
static unsigned list_terms(const field *f, unsigned k, extension_term *terms, unsigned count) {
  unsigned degree = f->degree;
  bool listed[KERNEL_MAX_DEGREE * KERNEL_MAX_DEGREE] = {0};
  for (unsigned first = 0; first < degree * degree; first++) {
    element coefficient = f->product[first / degree][first % degree].part[k];
    if (listed[first] || element_equal(coefficient, zero)) continue;
    extension_term *last = &terms[count];
    for (unsigned i = first; i < degree * degree; i++) {
      if (!element_equal(f->product[i / degree][i % degree].part[k], coefficient)) continue;
      listed[i] = true;
      last = &terms[count++];
      *last = (extension_term){.left = (uint8_t)(i / degree), .right = (uint8_t)(i % degree)};
    }
    last->closes = true;
    last->scaled = !element_equal(coefficient, one);
    gpu_montgomery_words(f, last->coefficient, coefficient);
  }
  return count;
}

static size_t used_bytes(const extension_table *table) {
  return offsetof(extension_table, terms) + table->first_term[KERNEL_MAX_DEGREE] * sizeof(extension_term);
}

// The table is its own key.
static zkpoly_status upload_extension(void *owner, const void *key, void **table, uint64_t *bytes,
                                      zkpoly_error *error) {
  *bytes = used_bytes(key);
  return gpu_upload_table(owner, key, *bytes, table, error);
}

zkpoly_status gpu_extension_acquire(gpu_device *device, const field *f, unsigned degree, extension_constants *extension,
                                    gpu_algebra *algebra, zkpoly_error *error) {
  *extension = (extension_constants){.degree = degree};
  *algebra = ALGEBRA_SINGLE;
  if (degree == 1) return ZKPOLY_OK;
  *algebra = is_small_binomial(f) ? ALGEBRA_BINOMIAL : ALGEBRA_TABLED;
  if (*algebra == ALGEBRA_BINOMIAL) gpu_montgomery_words(f, extension->top_power, f->product[1][degree - 1].part[0]);

  extension_table *table = calloc(1, sizeof *table);
  if (!table) return FAIL(error, ZKPOLY_OUT_OF_MEMORY, "there is no host memory for an extension's table");
  for (unsigned k = 0; k < KERNEL_MAX_DEGREE; k++) {
    table->first_term[k + 1] = list_terms(f, k, table->terms, table->first_term[k]);
    for (unsigned i = 0; i < degree; i++) gpu_montgomery_words(f, table->frobenius[i][k], f->frobenius[i].part[k]);
  }
  void *uploaded = NULL;
  zkpoly_status status = table_acquire(device->tables, upload_extension, table, used_bytes(table), &uploaded, error);
  extension->table = uploaded;
  free(table);
  return status;
}

operand gpu_operand(const field *f, job_view view) {
  if (!view.degree) return (operand){0};
  return (operand){.row_stride = view.row_stride * f->element_bytes,
                   .column_stride = view.column_stride * f->element_bytes,
                   .part_stride = view.part_stride * f->element_bytes,
                   .parts = view.degree};
}

void gpu_operand_bind(const field *f, operand *array, const void *data) {
  array->data = (char *)data;
  array->packed = array->parts * f->element_bytes == 16 && array->part_stride == f->element_bytes &&
                  ((uintptr_t)data | array->row_stride | array->column_stride) % 16 == 0;
}
