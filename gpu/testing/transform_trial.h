// Runs one transform job on a stand-in device, and compares every byte with a plain transform on the host.
#ifndef ZKPOLY_GPU_TESTING_TRANSFORM_TRIAL_H
#define ZKPOLY_GPU_TESTING_TRANSFORM_TRIAL_H

#include "gpu/gpu.h"

typedef enum input_kind { INPUT_RANDOM, INPUT_ALL_ONES, INPUT_SPARSE, INPUT_KINDS } input_kind;

typedef struct trial {
  job work;
  extended ratio;
  bool in_place;
  input_kind input;
  unsigned misalignment; // of both buffers, in bytes
} trial;

typedef struct opened {
  backend *gpu;
  int token;
} opened;

field field_of(zkpoly_field_desc desc);
opened open_device(uint64_t shared_kb, uint64_t multiprocessors, uint64_t l2_kb);
void close_device(opened device);

// Any kind, shape, layout and order, of up to 2^log_elements.
trial draw_trial(uint64_t *seed, const field *f, unsigned log_elements);
void run_trial(backend *gpu, uint64_t *seed, const trial *t);

#endif
