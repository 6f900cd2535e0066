// Fields so small that every input can be tried.
#include "plugin/conformance/chosen.h"
#include "plugin/conformance/tests.h"

static const struct {
  const char *field;
  uint32_t operation;
  uint64_t length;
} exhausted[] = {
    {"prime3", ZKPOLY_OP_ADD, 1},   {"prime3", ZKPOLY_OP_SUBTRACT, 1},   {"prime3", ZKPOLY_OP_MULTIPLY, 1},
    {"prime3", ZKPOLY_OP_NTT, 2},   {"prime3", ZKPOLY_OP_INTT, 2},       {"prime17", ZKPOLY_OP_NTT, 4},
    {"prime17", ZKPOLY_OP_INTT, 4}, {"prime257", ZKPOLY_OP_NTT, 2},      {"prime257", ZKPOLY_OP_INTT, 2},
    {"prime257", ZKPOLY_OP_ADD, 1}, {"prime257", ZKPOLY_OP_SUBTRACT, 1}, {"prime257", ZKPOLY_OP_MULTIPLY, 1},
};

// A column's inputs are the digits of its number in base p.
static void inputs_task(task *t) {
  const specimen *s = specimen_called(exhausted[t->index].field);
  if (!field_is_selected(s)) return;
  const uint64_t prime = s->reference.modulus.limbs[0], length = exhausted[t->index].length;
  const uint64_t digits = exhausted[t->index].operation <= ZKPOLY_OP_INTT ? length : 2;
  uint64_t columns = 1;
  for (uint64_t digit = 0; digit < digits; digit++) columns *= prime;
  problem p = chosen_problem(&t->dice, s, exhausted[t->index].operation, length, columns);
  for (uint64_t column = 0; column < columns; column++) {
    for (uint64_t digit = 0, rest = column; digit < digits; digit++, rest /= prime) {
      *batch_at(&p.operands[digit < length ? INPUT : SECOND], digit < length ? digit : 0, column) = rest % prime;
    }
  }
  check_chosen(t, &p, BY_EFFORT(0, 1, 2, 4));
}

enum { PRIME = 17 };

// Each element is the root of one length. Every multiple of every power of x is transformed, on every coset.
static void domains_task(task *t) {
  const specimen *s = specimen_called("prime17");
  if (!field_is_selected(s)) return;
  const uint64_t root = 1 + t->index % (PRIME - 1), shift = 1 + t->index / (PRIME - 1);
  uint64_t length = 1;
  for (uint64_t power = root; power != 1; power = power * power % PRIME) length *= 2;
  for (uint32_t operation = ZKPOLY_OP_NTT; operation <= ZKPOLY_OP_INTT; operation++) {
    problem p = chosen_problem(&t->dice, s, operation, length, length * PRIME);
    p.scalars[ROOT] = (number){{root}};
    p.scalars[SHIFT] = (number){{shift}};
    p.degrees[ROOT] = p.degrees[SHIFT] = 1;
    for (uint64_t column = 0; column < length * PRIME; column++) {
      *batch_at(&p.operands[INPUT], column / PRIME, column) = column % PRIME;
    }
    check_chosen(t, &p, 1);
  }
}

void test_tiny_inputs(void) { run_tasks(COUNT_OF(exhausted), inputs_task); }

void test_tiny_domains(void) { run_tasks((PRIME - 1) * BY_EFFORT(1, PRIME - 1, PRIME - 1, PRIME - 1), domains_task); }
