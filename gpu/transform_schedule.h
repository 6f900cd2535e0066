// Turns a route into the launches that carry it out.
#ifndef ZKPOLY_GPU_TRANSFORM_SCHEDULE_H
#define ZKPOLY_GPU_TRANSFORM_SCHEDULE_H

#include "gpu/kernels/transform.h"
#include "gpu/transform_route.h"

// Its arguments lack what each run decides: the buffers, the number of columns and the coset.
typedef struct transform_launch {
  transform_arguments arguments;
  unsigned pass_count;
  unsigned threads, shared_bytes, resident_blocks;
  unsigned row_group_bits; // there are that many bits' worth of groups for each group of columns
  bool is_dense;           // the groups of the source are whole columns, one after another with no gaps
} transform_launch;

typedef struct schedule {
  unsigned launch_count, table_count;
  void *tables[MOST_PASSES * TRANSFORM_MOST_ROUNDS];
  transform_launch launches[];
} schedule;

// `root` has order 2^log_rows and is already inverted for an inverse, which also divides by that order.
zkpoly_status schedule_create(gpu_device *device, const route_request *request, element root, bool inverse,
                              schedule **created, zkpoly_error *error);
void schedule_destroy(gpu_device *device, schedule *planned);

#endif
