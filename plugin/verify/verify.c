// Each operation, as the weighted sum of its result that a weighted sum of its inputs predicts.
#include "plugin/verify/verify.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

#include "plugin/verify/evaluation.h"
#include "support/bits.h"
#include "support/failure.h"

// One bit more than is promised covers the rounding below and the bias of the secrets.
#define ALLOWED_MISS 0x1p-81

enum { MAX_ROUNDS = 1 << 16, SPARE_RANDOM_WORDS = 2, MOST_LISTED_COLUMNS = 1 << 12 };

struct zkpoly_digest {
  const zkpoly_plan *plan;
  algebra algebra;
  unsigned rounds; // 0 when there is no result
  unsigned row_bits, variables;
  uint64_t secret_count;
  span secrets; // for each round, one for each bit of a row and then of a column
  // EVALUATE has instead one for each round and row, and for each round and column unless the batch is wide.
  span row_secrets, column_secrets;
  span expected; // for each round
  value shift, point;
};

// A wrong result makes the two sums differ by a nonzero multilinear polynomial in the secrets, which is zero with
// probability at most 1 - (1 - 1/p)^variables.
static unsigned count_rounds(const field *f, unsigned variables) {
  double modulus = (double)f->modulus.limb[f->limbs - 1], one_miss = 0;
  for (unsigned limb = 1; limb < f->limbs; limb++) modulus *= 0x1p64;
  for (unsigned variable = 0; variable < variables; variable++) one_miss += (1 - one_miss) / modulus;
  unsigned rounds = 1;
  double miss = one_miss;
  for (; miss > ALLOWED_MISS && rounds <= MAX_ROUNDS; rounds++) miss *= one_miss;
  return rounds;
}

static zkpoly_status draw_secrets(zkpoly_digest *digest, zkpoly_error *error) {
  const plan_shape *shape = inspect_shape(digest->plan);
  const matrix *output = &shape->matrices[ROLE_OUTPUT];
  const algebra *a = &digest->algebra;
  // A dimension with a secret for each index counts as one variable, which saves a tiny field most of its rounds.
  bool lists_rows = shape->operation == ZKPOLY_OP_EVALUATE,
       lists_columns = lists_rows && output->columns <= MOST_LISTED_COLUMNS;
  digest->row_bits = lists_rows ? 0 : ceil_log2(output->rows);
  digest->variables = digest->row_bits + (lists_columns ? 0 : ceil_log2(output->columns));
  digest->rounds = count_rounds(shape->field, digest->variables + lists_rows + lists_columns);
  if (digest->rounds > MAX_ROUNDS) {
    return FAIL(error, ZKPOLY_UNSUPPORTED,
                "verifying %" PRIu64 " results modulo %" PRIu64 " to 80 bits takes more than the limit of %d passes",
                output->rows * output->columns, shape->field->modulus.limb[0], MAX_ROUNDS);
  }
  if (sodium_init() < 0) return FAIL(error, ZKPOLY_SYSTEM_ERROR, "libsodium could not be initialised");
  uint64_t of_bits = (uint64_t)digest->rounds * digest->variables, of_rows = lists_rows * output->rows * digest->rounds;
  size_t count = digest->secret_count = of_bits + of_rows + lists_columns * output->columns * digest->rounds;
  unsigned words = a->base.limbs + SPARE_RANDOM_WORDS;
  digest->secrets = span_allocate(a, count, 1);
  digest->expected = span_allocate(a, digest->rounds, a->degree);
  span random = {calloc(count + 1, words * sizeof(word)), words, 1};
  bool allocated = digest->secrets.at && digest->expected.at && random.at;
  if (allocated && lists_rows) digest->row_secrets = span_from(digest->secrets, of_bits);
  if (allocated && lists_columns) digest->column_secrets = span_from(digest->secrets, of_bits + of_rows);
  if (allocated) randombytes_buf(random.at, count * words * sizeof(word));
  for (size_t i = 0; allocated && i < count; i++) {
    residue_from_integer(&a->base, span_from(digest->secrets, i).at, span_from(random, i).at, words);
  }
  span_release(random, count);
  return allocated ? ZKPOLY_OK : refuse_memory(error);
}

static summand secret_sum(const zkpoly_digest *digest, buffer_role role, treatment how) {
  weighting rows = {.scale = digest->algebra.one, .ratio = digest->algebra.one}, columns = rows;
  rows.secrets = span_every(digest->secrets, digest->variables);
  columns.secrets = span_every(span_from(digest->secrets, digest->row_bits), digest->variables);
  columns.table = digest->column_secrets;
  return (summand){.role = role, .treatment = how, .rows = rows, .columns = columns};
}

static value plan_root(const zkpoly_digest *digest) {
  return value_from_plain(&digest->algebra, &(extended){{inspect_shape(digest->plan)->root}});
}

static summand of_values(const zkpoly_digest *digest, summand what, value root, value shift) {
  what.rows.circle = circle_of(inspect_shape(digest->plan), what.role);
  what.rows.on_values = true;
  what.rows.root = root;
  what.rows.shift = shift;
  return what;
}

static summand scaled(summand what, value scale) {
  what.rows.scale = scale;
  return what;
}

static value negated(const algebra *a, value x) { return value_subtract(a, (value){.degree = 1}, x); }

// A quotient is weighted by x - point as well, which leaves nothing to divide.
static zkpoly_status add_quotient_sum(const zkpoly_digest *digest, const inspection *in, treatment how, span totals,
                                      zkpoly_error *error) {
  summand times_x = scaled(secret_sum(digest, ROLE_OUTPUT, how), digest->shift);
  summand times_point = scaled(times_x, negated(in->algebra, digest->point));
  times_x.rows.ratio = plan_root(digest);
  TRY(add_weighted_sum(in, &times_x, totals, error));
  return add_weighted_sum(in, &times_point, totals, error);
}

static zkpoly_status expect_quotient(zkpoly_digest *digest, const inspection *in, value factor, zkpoly_error *error) {
  const algebra *a = in->algebra;
  summand input = secret_sum(digest, ROLE_INPUT, TREAT_AS_INPUT),
          openings = secret_sum(digest, ROLE_OPENINGS, TREAT_AS_INPUT);
  input.columns = openings.columns =
      (weighting){.scale = factor, .ratio = value_from_plain(a, call_scalar(in->call, SCALAR_CHALLENGE))};
  TRY(add_weighted_sum(in, &openings, digest->expected, error));
  // Every row subtracts the openings, and the row weights add up to the product of 1 + secret.
  for (unsigned round = 0; round < digest->rounds; round++) {
    value sum = negated(a, value_at(a, digest->expected, round));
    for (unsigned j = 0; j < digest->row_bits; j++) {
      sum = value_multiply(a, sum, value_add(a, a->one, value_at(a, digest->secrets, round * digest->variables + j)));
    }
    span_copy(a, span_from(digest->expected, round), span_repeating(&sum), 1);
  }
  TRY(add_weighted_sum(in, &input, digest->expected, error));
  if (!inspect_shape(digest->plan)->accumulate) return ZKPOLY_OK;
  return add_quotient_sum(digest, in, TREAT_AS_INPUT, digest->expected, error);
}

static zkpoly_status expect(zkpoly_digest *digest, const inspection *in, zkpoly_error *error) {
  const algebra *a = in->algebra;
  const plan_shape *shape = inspect_shape(digest->plan);
  value factor = value_from_plain(a, call_scalar(in->call, SCALAR_FACTOR)), root = plan_root(digest);
  summand input = secret_sum(digest, ROLE_INPUT, TREAT_AS_INPUT),
          other = secret_sum(digest, ROLE_SECOND, TREAT_AS_INPUT);
  switch (shape->operation) {
    case ZKPOLY_OP_INTT:
      input = of_values(digest, input, root, digest->shift);
      break;
    case ZKPOLY_OP_EXTEND:
      if (shape->from_values)
        input = of_values(digest, input, value_power(a, root, shape->domain / shape->length), a->one);
      break;
    case ZKPOLY_OP_EVALUATE:
      if (shape->from_values) input = of_values(digest, input, root, digest->shift);
      return add_expected_evaluations(in, input, digest->row_secrets, digest->expected, error);
    case ZKPOLY_OP_QUOTIENT:
      return expect_quotient(digest, in, factor, error);
    case ZKPOLY_OP_ADD:
    case ZKPOLY_OP_SUBTRACT:
      if (shape->operation == ZKPOLY_OP_SUBTRACT) other = scaled(other, negated(a, a->one));
      TRY(add_weighted_sum(in, &other, digest->expected, error));
      break;
    case ZKPOLY_OP_MULTIPLY:
    case ZKPOLY_OP_MULTIPLY_SUBTRACT:
      other = scaled(secret_sum(digest, ROLE_THIRD, TREAT_AS_INPUT), negated(a, factor));
      TRY(add_weighted_sum(in, &other, digest->expected, error));
      input = scaled(secret_sum(digest, ROLE_INPUT, TREAT_TIMES_SECOND), factor);
      break;
    case ZKPOLY_OP_SCALE:
      input.rows.scale = factor;
      input.rows.ratio = digest->shift;
      break;
    case ZKPOLY_OP_INVERT:
      input.treatment = TREAT_INVERTED;
      break;
    case ZKPOLY_OP_TO_MONTGOMERY:
      input.rows.scale = a->radix;
      break;
    case ZKPOLY_OP_FROM_MONTGOMERY:
      input.rows.scale = value_invert(a, a->radix);
      break;
    default: // NTT and REORDER
      break;
  }
  return add_weighted_sum(in, &input, digest->expected, error);
}

static zkpoly_status observe(const zkpoly_digest *digest, const inspection *in, buffer_role role, span totals,
                             zkpoly_error *error) {
  uint32_t operation = inspect_shape(digest->plan)->operation;
  if (operation == ZKPOLY_OP_QUOTIENT) return add_quotient_sum(digest, in, TREAT_AS_RESULT, totals, error);
  summand result = secret_sum(digest, role, TREAT_AS_RESULT);
  result.rows.table = digest->row_secrets;
  if (role == ROLE_OUTPUT && gives_values(inspect_shape(digest->plan))) {
    result = of_values(digest, result, plan_root(digest), digest->shift);
  }
  return add_weighted_sum(in, &result, totals, error);
}

static zkpoly_status check_result(const zkpoly_digest *digest, const inspection *in, buffer_role role,
                                  zkpoly_error *error) {
  const algebra *a = in->algebra;
  span totals = span_allocate(a, digest->rounds, a->degree);
  zkpoly_status status = totals.at ? observe(digest, in, role, totals, error) : refuse_memory(error);
  if (status == ZKPOLY_OK && mpn_cmp(totals.at, digest->expected.at, (mp_size_t)(digest->rounds * totals.step)) != 0) {
    status =
        FAIL(error, ZKPOLY_VERIFY_FAILED, "%s failed verification: it is not the result of %s for the digested input",
             role_name(role), operation_name(inspect_shape(digest->plan)->operation));
  }
  span_release(totals, digest->rounds);
  return status;
}

static zkpoly_status fill_digest(zkpoly_digest *digest, const plan_call *call, zkpoly_error *error) {
  const plan_shape *shape = inspect_shape(digest->plan);
  const algebra *a = &digest->algebra;
  if (!shape->batch || !shape->matrices[ROLE_OUTPUT].bytes) return ZKPOLY_OK;
  algebra_init(&digest->algebra, shape->field);
  digest->shift = value_from_plain(a, call_scalar(call, SCALAR_SHIFT));
  digest->point = value_from_plain(a, call_scalar(call, SCALAR_POINT));
  TRY(draw_secrets(digest, error));
  TRY(inspect_wait(digest->plan, call, error));
  return expect(digest, &(inspection){digest->plan, call, a, digest->rounds}, error);
}

zkpoly_status verify_input(const zkpoly_plan *plan, const zkpoly_execute_args *args, zkpoly_digest **digest,
                           zkpoly_error *error) {
  if (!digest) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "digest is null");
  *digest = NULL;
  plan_call call;
  TRY(call_check(plan, args, &call, error));
  zkpoly_digest *made = calloc(1, sizeof *made);
  if (!made) return refuse_memory(error);
  made->plan = plan;
  zkpoly_status status = fill_digest(made, &call, error);
  if (status == ZKPOLY_OK) {
    *digest = made;
  } else {
    digest_destroy(made);
  }
  return status;
}

zkpoly_status verify_output(const zkpoly_digest *digest, const zkpoly_execute_args *args, zkpoly_error *error) {
  if (!digest) return FAIL(error, ZKPOLY_NULL_ARGUMENT, "digest is null");
  plan_call call;
  TRY(call_check(digest->plan, args, &call, error));
  if (!digest->rounds) return ZKPOLY_OK;
  TRY(inspect_wait(digest->plan, &call, error));
  inspection in = {digest->plan, &call, &digest->algebra, digest->rounds};
  TRY(check_result(digest, &in, ROLE_OUTPUT, error));
  return inspect_shape(digest->plan)->keep_coefficients ? check_result(digest, &in, ROLE_COEFFICIENTS, error)
                                                        : ZKPOLY_OK;
}

void digest_destroy(zkpoly_digest *digest) {
  if (!digest) return;
  span_release(digest->secrets, digest->secret_count);
  span_release(digest->expected, digest->rounds);
  sodium_memzero(digest, sizeof *digest);
  free(digest);
}
