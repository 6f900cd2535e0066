// The field types that kernels are compiled for.
#pragma once

#include "gpu/kernels/field31.cuh"
#include "gpu/kernels/goldilocks.cuh"
#include "gpu/kernels/multiword.cuh"
