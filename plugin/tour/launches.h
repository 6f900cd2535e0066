// Watches a device's launches, and tells which are of a new kind.
//
// A launch's traits are its kernel together with each of: its size of block, whether it has several blocks, each launch
// attribute, and whether each word of its arguments is zero. Kernels branch on little else.
#ifndef ZKPOLY_PLUGIN_TOUR_LAUNCHES_H
#define ZKPOLY_PLUGIN_TOUR_LAUNCHES_H

#include "gpu/device.h"

typedef struct trait_list {
  uint32_t *traits;
  size_t count, room;
} trait_list;

// From now on the device runs no kernel and moves no data.
void watch_launches(gpu_device *device);
// The calling thread's later launches add their traits here, each once. Null for nowhere.
void collect_traits(trait_list *list);

// How many of these are yet to be covered. With `covers`, they then are.
size_t new_traits(const trait_list *list, bool covers);
// Prints each kernel of the list that was launched for no field, and counts those. Fused passes need so particular a
// job that they count as a kernel too.
unsigned report_unreached_kernels(void);
unsigned launched_kernels(void);

#endif
