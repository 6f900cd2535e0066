// sppark for one field. It chooses its field by macro, so each is a shared library that exports one of these tables.
#ifndef ZKPOLY_TOOLS_BENCH_SPPARK_PEER_H
#define ZKPOLY_TOOLS_BENCH_SPPARK_PEER_H

#include <stdbool.h>

#include "plugin/zkpoly.h"

#define PEER_MAX_STREAMS 16

// sppark transforms one polynomial a call, so a batch is dealt out among streams.
typedef struct peer_job {
  void *input, *output; // the same unless it is an extension, which overwrites its input too
  uint64_t batch;
  unsigned log_length, log_blowup;
  bool inverse, shifted, reversed_input, reversed_output;
  unsigned streams;
  void *graph; // from capture; without one, run launches each kernel
} peer_job;

typedef struct peer {
  unsigned max_log_length;
  // The CUDA stream on which every job begins and ends.
  zkpoly_status (*stream)(void **stream, zkpoly_error *error);
  zkpoly_status (*capture)(peer_job *job, zkpoly_error *error);
  zkpoly_status (*run)(const peer_job *job, zkpoly_error *error);
  void (*release)(peer_job *job);
  // Waits for the stream, and counts the 32-bit words in which two device buffers differ.
  zkpoly_status (*count_differences)(zkpoly_buffer left, zkpoly_buffer right, uint64_t *count, zkpoly_error *error);
} peer;

#endif
