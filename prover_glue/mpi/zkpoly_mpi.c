// With P ranks of m elements each, coefficient j1 m + j2 and value k1 + P k2, a transform across the ranks takes j1 to
// k1, and one within each rank takes j2 to k2. The twiddle factors between them are the second's coset shift.
#include "zkpoly_mpi.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>

#include "support/bits.h"
#include "support/failure.h"

typedef struct number {
  uint64_t words[ZKPOLY_MAX_ELEMENT_BYTES / sizeof(uint64_t)];
} number;

// What the ranks must agree on. It has no padding, so it is compared as bytes.
typedef struct terms {
  uint32_t operation, values_order;
  uint64_t length, form;
  number modulus, root, shift;
} terms;

typedef struct party {
  const zkpoly_api *api;
  const zkpoly_mpi_job *job;
  MPI_Comm communicator;
  int rank, ranks;
  zkpoly_field_info field;
  terms terms;
  uint64_t local_length, block_length; // what a rank holds, and what it sends to each other
  number across_root, across_shift, within_root, within_shift;
} party;

static zkpoly_status check_mpi(int result, zkpoly_error *error) {
  if (result == MPI_SUCCESS) return ZKPOLY_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  (void)MPI_Error_string(result, text, &length);
  return FAIL(error, ZKPOLY_SYSTEM_ERROR, "MPI failed: %.480s", text);
}

// Gives every rank the failure of the lowest that had one, so that none is left waiting in an exchange.
static zkpoly_status agree(const party *p, zkpoly_status status, zkpoly_error *error) {
  int own = status == ZKPOLY_OK ? p->ranks : p->rank;
  int failed = 0;
  TRY(check_mpi(MPI_Allreduce(&own, &failed, 1, MPI_INT, MPI_MIN, p->communicator), error));
  if (failed == p->ranks) return status;
  struct {
    zkpoly_status status;
    zkpoly_error error;
  } report = {status, *error};
  TRY(check_mpi(MPI_Bcast(&report, sizeof report, MPI_BYTE, failed, p->communicator), error));
  return FAIL(error, report.status, "on rank %d, %.480s", failed, report.error.message);
}

static zkpoly_status check_sizes(party *p, zkpoly_error *error) {
  uint64_t ranks = (uint64_t)p->ranks, length = p->job->length;
  if (ranks & (ranks - 1)) {
    return FAIL(error, ZKPOLY_BAD_SIZE, "the communicator has %d ranks; it must have a power of two", p->ranks);
  }
  p->local_length = length / ranks;
  p->block_length = p->local_length / ranks;
  if (p->block_length && p->block_length <= INT_MAX && !(length & (length - 1))) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_SIZE, "length is %" PRIu64 "; on %d ranks it must be a power of two from 2^%u to 2^%u",
              length, p->ranks, 2 * floor_log2(ranks), 2 * floor_log2(ranks) + floor_log2(INT_MAX));
}

static bool overlap(const zkpoly_buffer *a, const zkpoly_buffer *b, uint64_t bytes) {
  return (uintptr_t)a->data < (uintptr_t)b->data + bytes && (uintptr_t)b->data < (uintptr_t)a->data + bytes;
}

static zkpoly_status check_buffers(const party *p, zkpoly_error *error) {
  const zkpoly_buffer *input = &p->job->input, *output = &p->job->output, *scratch = &p->job->scratch;
  const zkpoly_buffer *buffers[] = {input, output, scratch};
  const char *names[] = {"input", "output", "scratch"};
  uint64_t bytes = p->local_length * p->field.element_bytes;
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (!buffers[i]->data) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s.data is null", names[i]);
    if (buffers[i]->bytes < bytes) {
      return FAIL(error, ZKPOLY_BAD_BUFFER, "%s is %" PRIu64 " bytes; a rank's part takes %" PRIu64, names[i],
                  buffers[i]->bytes, bytes);
    }
    if (buffers[i]->space > ZKPOLY_SPACE_PINNED) {
      return FAIL(error, ZKPOLY_BAD_BUFFER, "%s.space is %" PRIu32 "; it must be HOST (0) or PINNED (1)", names[i],
                  buffers[i]->space);
    }
  }
  if (overlap(scratch, input, bytes) || overlap(scratch, output, bytes) ||
      (input->data != output->data && overlap(input, output, bytes))) {
    return FAIL(error, ZKPOLY_BAD_BUFFER,
                "input at %p, output at %p and scratch at %p overlap; only the output may be the input", input->data,
                output->data, scratch->data);
  }
  return ZKPOLY_OK;
}

// Leaves `value` alone if the scalar is absent.
static zkpoly_status read_scalar(const party *p, const char *name, zkpoly_scalar given, number *value,
                                 zkpoly_error *error) {
  if (!given.data && !given.bytes) return ZKPOLY_OK;
  if (!given.data) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s.data is null", name);
  if (given.bytes != p->field.element_bytes) {
    return FAIL(error, ZKPOLY_BAD_SCALAR, "%s is %" PRIu64 " bytes; it must be %" PRIu32, name, given.bytes,
                p->field.element_bytes);
  }
  memcpy(value, given.data, given.bytes);
  return ZKPOLY_OK;
}

static zkpoly_status read_job(party *p, zkpoly_error *error) {
  const zkpoly_mpi_job *job = p->job;
  if (!p->api || !job) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "%s is null", job ? "api" : "job");
  if (job->operation != ZKPOLY_OP_NTT && job->operation != ZKPOLY_OP_INTT) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "operation is %" PRIu32 "; it must be NTT (1) or INTT (2)", job->operation);
  }
  if (job->values_order > ZKPOLY_ORDER_REVERSED) {
    return FAIL(error, ZKPOLY_BAD_OPTION, "values_order is %" PRIu32 "; it must be NATURAL (0) or REVERSED (1)",
                job->values_order);
  }
  TRY(p->api->field_info(job->field, &p->field, error));
  if (p->field.degree != 1) {
    return FAIL(error, ZKPOLY_BAD_FIELD, "the field's degree is %" PRIu32 "; it must be 1", p->field.degree);
  }
  TRY(check_sizes(p, error));
  p->terms = (terms){job->operation, job->values_order, job->length, .form = p->field.form};
  memcpy(&p->terms.modulus, p->field.modulus, p->field.element_bytes);
  memcpy(&p->terms.shift, p->field.one, p->field.element_bytes);
  TRY(p->api->field_root(job->field, job->length, &p->terms.root, p->field.element_bytes, error));
  TRY(read_scalar(p, "root", job->root, &p->terms.root, error));
  TRY(read_scalar(p, "shift", job->shift, &p->terms.shift, error));
  return check_buffers(p, error);
}

static zkpoly_status compare_terms(const party *p, zkpoly_error *error) {
  terms first = p->terms;
  TRY(check_mpi(MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, p->communicator), error));
  if (memcmp(&first, &p->terms, sizeof first) == 0) return ZKPOLY_OK;
  return FAIL(error, ZKPOLY_BAD_OPTION, "the field, operation, order, length, root or shift differs from rank 0's");
}

static zkpoly_status run_plan(const party *p, zkpoly_plan_desc desc, zkpoly_execute_args args, zkpoly_error *error) {
  desc.size = sizeof desc;
  desc.field = p->job->field;
  args.size = sizeof args;
  zkpoly_plan *plan = NULL;
  TRY(p->api->plan_create(p->job->context, &desc, &plan, error));
  zkpoly_status status = p->api->execute(plan, &args, error);
  p->api->plan_destroy(plan);
  return status;
}

static zkpoly_scalar scalar_of(const party *p, const number *value) {
  return (zkpoly_scalar){value, p->field.element_bytes};
}

static zkpoly_status multiply(const party *p, number *product, number factor, zkpoly_error *error) {
  zkpoly_buffer own = {.data = product, .bytes = p->field.element_bytes};
  return run_plan(p, (zkpoly_plan_desc){.operation = ZKPOLY_OP_MULTIPLY, .length = 1, .batch = 1},
                  (zkpoly_execute_args){.input = own, .second = {.data = &factor, .bytes = own.bytes}, .output = own},
                  error);
}

// The exponent is a power of two.
static zkpoly_status raise_to(const party *p, number base, uint64_t exponent, number *power, zkpoly_error *error) {
  for (*power = base; exponent > 1; exponent /= 2) TRY(multiply(p, power, *power, error));
  return ZKPOLY_OK;
}

// The shift within a rank is shift * root^k1, where k1 is the rank in the values' order.
static zkpoly_status derive_scalars(party *p, zkpoly_error *error) {
  TRY(raise_to(p, p->terms.root, p->local_length, &p->across_root, error));
  TRY(raise_to(p, p->terms.shift, p->local_length, &p->across_shift, error));
  p->within_root = p->terms.root;
  p->within_shift = p->terms.shift;
  for (int bit = 1; bit < p->ranks; bit *= 2) {
    int rank_bit = p->job->values_order == ZKPOLY_ORDER_REVERSED ? p->ranks / 2 / bit : bit;
    if (p->rank & rank_bit) TRY(multiply(p, &p->within_shift, p->within_root, error));
    TRY(multiply(p, &p->within_root, p->within_root, error));
  }
  return ZKPOLY_OK;
}

static zkpoly_status exchange(const party *p, zkpoly_buffer from, zkpoly_buffer to, zkpoly_error *error) {
  MPI_Datatype element = MPI_DATATYPE_NULL;
  TRY(check_mpi(MPI_Type_contiguous((int)p->field.element_bytes, MPI_BYTE, &element), error));
  int count = (int)p->block_length;
  int result = MPI_Type_commit(&element);
  if (result == MPI_SUCCESS) result = MPI_Alltoall(from.data, count, element, to.data, count, element, p->communicator);
  (void)MPI_Type_free(&element);
  return check_mpi(result, error);
}

static zkpoly_status transform(const party *p, zkpoly_plan_desc desc, zkpoly_execute_args args, zkpoly_error *error) {
  desc.operation = p->job->operation;
  (desc.operation == ZKPOLY_OP_NTT ? &desc.output : &desc.input)->order = p->job->values_order;
  return agree(p, run_plan(p, desc, args, error), error);
}

// Leaves its result in the output.
static zkpoly_status transform_across(const party *p, zkpoly_buffer from, zkpoly_error *error) {
  zkpoly_buffer scratch = p->job->scratch;
  zkpoly_view rows = {.layout = ZKPOLY_LAYOUT_INTERLEAVED};
  zkpoly_plan_desc desc = {.length = (uint64_t)p->ranks,
                           .batch = p->block_length,
                           .input = rows,
                           .output = rows,
                           .root = scalar_of(p, &p->across_root)};
  zkpoly_execute_args args = {.input = scratch, .output = scratch, .shift = scalar_of(p, &p->across_shift)};
  TRY(exchange(p, from, scratch, error));
  TRY(transform(p, desc, args, error));
  return exchange(p, scratch, p->job->output, error);
}

// Leaves its result in the output.
static zkpoly_status transform_within(const party *p, zkpoly_buffer from, zkpoly_error *error) {
  zkpoly_plan_desc desc = {.length = p->local_length, .batch = 1, .root = scalar_of(p, &p->within_root)};
  zkpoly_execute_args args = {.input = from, .output = p->job->output, .shift = scalar_of(p, &p->within_shift)};
  return transform(p, desc, args, error);
}

// Values in natural order are interleaved by k1, and an exchange wants each k1 in one block.
static zkpoly_status transpose(const party *p, zkpoly_buffer from, zkpoly_buffer to, zkpoly_error *error) {
  zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_REORDER, .length = p->block_length, .batch = (uint64_t)p->ranks};
  (p->job->operation == ZKPOLY_OP_NTT ? &desc.output : &desc.input)->layout = ZKPOLY_LAYOUT_INTERLEAVED;
  return agree(p, run_plan(p, desc, (zkpoly_execute_args){.input = from, .output = to}, error), error);
}

static zkpoly_status run_forward(const party *p, zkpoly_error *error) {
  const zkpoly_mpi_job *job = p->job;
  TRY(transform_across(p, job->input, error));
  TRY(transform_within(p, job->output, error));
  if (job->values_order == ZKPOLY_ORDER_REVERSED) return ZKPOLY_OK;
  TRY(exchange(p, job->output, job->scratch, error));
  return transpose(p, job->scratch, job->output, error);
}

static zkpoly_status run_inverse(const party *p, zkpoly_error *error) {
  const zkpoly_mpi_job *job = p->job;
  bool natural = job->values_order == ZKPOLY_ORDER_NATURAL;
  if (natural) {
    TRY(transpose(p, job->input, job->scratch, error));
    TRY(exchange(p, job->scratch, job->output, error));
  }
  TRY(transform_within(p, natural ? job->output : job->input, error));
  return transform_across(p, job->output, error);
}

// Planning the whole transform would build its tables, so an empty batch of it checks the root and the shift.
static zkpoly_status check_scalars(const party *p, zkpoly_error *error) {
  zkpoly_plan_desc desc = {.operation = ZKPOLY_OP_NTT, .length = p->job->length, .root = p->job->root};
  return run_plan(p, desc, (zkpoly_execute_args){.shift = p->job->shift}, error);
}

static zkpoly_status run(party *p, zkpoly_error *error) {
  TRY(check_mpi(MPI_Comm_rank(p->communicator, &p->rank), error));
  TRY(check_mpi(MPI_Comm_size(p->communicator, &p->ranks), error));
  zkpoly_status status = read_job(p, error);
  TRY(agree(p, status, error));
  status = compare_terms(p, error);
  if (status == ZKPOLY_OK) status = check_scalars(p, error);
  if (status == ZKPOLY_OK) status = derive_scalars(p, error);
  TRY(agree(p, status, error));
  if (p->ranks == 1) return transform_within(p, p->job->input, error);
  return p->job->operation == ZKPOLY_OP_NTT ? run_forward(p, error) : run_inverse(p, error);
}

zkpoly_status zkpoly_mpi_transform(const zkpoly_api *api, MPI_Comm communicator, const zkpoly_mpi_job *job,
                                   zkpoly_error *error) {
  party p = {.api = api, .job = job, .communicator = communicator, .field.size = sizeof p.field};
  zkpoly_error reason = {""};
  zkpoly_status status = run(&p, &reason);
  if (status != ZKPOLY_OK && error) *error = reason;
  return status;
}
