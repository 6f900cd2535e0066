// The field types that kernels are compiled for.
#pragma once

#include "gpu/kernels/goldilocks.cuh"
#include "gpu/kernels/multiword.cuh"
#include "gpu/kernels/single_word.cuh"
