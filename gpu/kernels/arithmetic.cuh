// The field types that kernels are compiled for.
#pragma once

#include "gpu/kernels/goldilocks.cuh"
#include "gpu/kernels/multiword.cuh"
#include "gpu/kernels/single_word.cuh"

// By the suffix of a field_width.
using FieldOfWidth31 = Field31;
using FieldOfWidthGOLDILOCKS = Goldilocks;
using FieldOfWidth64 = Field63;
using FieldOfWidth256 = Multiword<8>;
using FieldOfWidth384 = Multiword<12>;
