// What an operation is given and must produce, apart from where any of it lies in memory.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_PROBLEM_H
#define ZKPOLY_PLUGIN_CONFORMANCE_PROBLEM_H

#include "plugin/conformance/random.h"
#include "plugin/conformance/specimens.h"

typedef enum operand { INPUT, SECOND, THIRD, POINTS, OPENINGS, OUTPUT, COEFFICIENTS, OPERAND_COUNT } operand;
typedef enum scalar_role { ROOT, SHIFT, FACTOR, POINT, CHALLENGE, INPUT_START, OUTPUT_START, SCALAR_COUNT } scalar_role;

typedef enum coset {
  COSET_NONE,
  COSET_ONE,
  COSET_MINUS_ONE,
  COSET_GENERATOR,
  COSET_IN_DOMAIN,
  COSET_RANDOM,
  COSET_COUNT
} coset;
typedef enum pattern { PATTERN_RANDOM, PATTERN_BOUNDARY, PATTERN_LARGEST } pattern;

typedef struct recipe {
  const specimen *field;
  uint32_t operation;
  uint64_t flags, length, batch, input_length, blowup, point_count, pair_count;
  bool montgomery, other_root;
  coset coset;
  pattern pattern;
  uint64_t scalar_seed, data_seed;
  bool inverted_root; // makes the results wrong, for tests of verification
} recipe;

typedef struct problem {
  recipe recipe;
  batch operands[OPERAND_COUNT];  // reduced and in the field's form; with null limbs if unused
  batch accumulated;              // what the output holds beforehand
  number scalars[SCALAR_COUNT];   // plain
  unsigned degrees[SCALAR_COUNT]; // 0 to leave a scalar to its default
  zkpoly_pair *pairs;
} problem;

problem problem_solve(const recipe *r);
void problem_free(problem *p);
// The opposite transform of the same data, which it borrows.
problem problem_mirror(const problem *p);

#endif
