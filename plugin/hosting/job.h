// One operation from its plan to a digest of its result, through the ABI, as a prover would run it.
#ifndef ZKPOLY_PLUGIN_HOSTING_JOB_H
#define ZKPOLY_PLUGIN_HOSTING_JOB_H

#include <stdbool.h>

#include "plugin/zkpoly.h"

// The data, and so the digest, follow from this alone.
typedef struct job_shape {
  const char *field; // null for a 32-bit prime, whose kernels are compiled at run time
  uint32_t operation;
  unsigned log_length;
  uint64_t batch;
  uint64_t degree, point_count, pair_count;
  bool from_values, on_circle, negated_root;
} job_shape;

typedef struct hosted_job {
  const zkpoly_api *api;
  zkpoly_context *context;
  zkpoly_stream *stream;
  bool on_host;    // rather than on the device
  uint64_t poison; // unless 0, the job has its own workspace, and this seeds what it holds

  zkpoly_plan *plan;
  zkpoly_execute_args args;
  uint8_t scalars[2][ZKPOLY_MAX_DEGREE * ZKPOLY_MAX_ELEMENT_BYTES];
  zkpoly_error error;
} hosted_job;

// Set the first group of members. Close a job whether or not this succeeds.
zkpoly_status job_open(hosted_job *job, const job_shape *shape);
zkpoly_status job_execute(hosted_job *job);
zkpoly_status job_digest(hosted_job *job, uint64_t *digest);
void job_close(hosted_job *job);
// All four.
zkpoly_status job_run(hosted_job *job, const job_shape *shape, uint64_t *digest);

// Word `index` of every job's input.
uint32_t job_input_word(uint64_t index);

#endif
