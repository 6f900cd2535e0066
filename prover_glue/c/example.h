// What the prover examples share. Each function ends the program if the plugin reports a failure.
#ifndef ZKPOLY_PROVER_GLUE_C_EXAMPLE_H
#define ZKPOLY_PROVER_GLUE_C_EXAMPLE_H

#include <zkpoly.h>

// Loads the plugin, and creates a context and a stream.
void example_start(void);
// Releases those, and every field and buffer made here.
void example_finish(void);

const zkpoly_field *make_field(const char *name, uint64_t degree);
const zkpoly_field *make_prime_field(const void *modulus, uint64_t bytes);
zkpoly_field_info describe_field(const zkpoly_field *field);
void find_root(const zkpoly_field *field, uint64_t order, void *root, uint64_t bytes);

zkpoly_buffer device_buffer(uint64_t bytes);
zkpoly_buffer upload(void *data, uint64_t bytes);
void download(void *data, zkpoly_buffer from);

// Enqueues one operation on the stream. A prover would keep the plan for its next proof.
void run(zkpoly_plan_desc desc, zkpoly_execute_args args);

#endif
