// How a pass's tiles cut interleaved columns whose number does not suit them.
#ifndef ZKPOLY_GPU_TRANSFORM_COLUMNS_H
#define ZKPOLY_GPU_TRANSFORM_COLUMNS_H

#include "gpu/transform_route.h"

// Gives the pass the least tile whose columns fill a run by folding the nearest rows, if that suits the request.
bool fold_columns(const route_request *request, unsigned tile_bits, uint64_t run_bytes, route_pass *pass);

// Whether a lone pass's tiles should start a few columns early, so that they write whole sectors. That is possible when
// a tile's rows all begin at the same place in a sector.
bool starts_early(const route_request *request, const route_pass *pass);

// How much longer the pass's accesses take for beginning within sectors. Writing part of one makes L2 fetch the rest,
// unless the pass has just read it.
double misalignment(const route_request *request, const route_pass *pass, uint64_t run_bytes);

#endif
