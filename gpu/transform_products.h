// Tells the general kernel what to multiply by: its butterflies' roots, its rounds' twiddles and its passes' twists.
#ifndef ZKPOLY_GPU_TRANSFORM_PRODUCTS_H
#define ZKPOLY_GPU_TRANSFORM_PRODUCTS_H

#include "gpu/transform_schedule.h"
#include "gpu/transform_steps.h"

// For the last pass of the schedule's last launch. The schedule keeps the tables.
zkpoly_status add_products(gpu_device *device, const route_request *request, const route_pass *pass,
                           const pass_steps *steps, general_schedule *planned, zkpoly_error *error);

#endif
