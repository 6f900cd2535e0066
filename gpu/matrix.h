// Plans JOB_DOT and JOB_EVALUATE.
#ifndef ZKPOLY_GPU_MATRIX_H
#define ZKPOLY_GPU_MATRIX_H

#include "gpu/matrix_shape.h"

zkpoly_status gpu_matrix_prepare(gpu_device *device, const job *work, gpu_step **prepared, zkpoly_error *error);

// The same with another choice than matrix_shape_choose's, so that a test can reach any shape with a small job.
typedef matrix_shape matrix_chooser(const matrix_problem *problem);
zkpoly_status gpu_matrix_prepare_by(gpu_device *device, const job *work, matrix_chooser *choose, gpu_step **prepared,
                                    zkpoly_error *error);

#endif
