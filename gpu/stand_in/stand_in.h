// The controls of the stand-in for libcuda.so.1, which runs the real kernel sources on the CPU for tests.
//
// A test that depends on //gpu/stand_in links it, so the plugin's dlopen finds it loaded. Any other program finds it
// through LD_LIBRARY_PATH; see stand_in.bzl. Work is done by the time that it is enqueued, and device memory is host
// memory, so the stand-in shows neither a missing wait between streams nor a device pointer read by the host.
#ifndef ZKPOLY_GPU_STAND_IN_STAND_IN_H
#define ZKPOLY_GPU_STAND_IN_STAND_IN_H

#include <stdbool.h>
#include <stdint.h>

#define STAND_IN_EXPORT __attribute__((visibility("default")))

// Each starts as the environment variable ZKPOLY_STAND_IN_<MEMBER>, if that is set.
typedef struct stand_in_settings {
  uint64_t devices;            // 1, and at most 4
  uint64_t compute_capability; // 90
  uint64_t multiprocessors;    // 3
  uint64_t shared_kb;          // the most for one block: 227
  uint64_t l2_kb;              // 256
  uint64_t memory_mb;          // 24576
  uint64_t driver_version;     // the toolkit's; 0 acts as the toolkit's stub library
  uint64_t fail_call;          // the call of this number, counted from 1, fails; 0 for none
  uint64_t fail_result;        // with this CUresult: 2, out of memory. From 700 to 719 it lasts, as on a GPU.
  uint64_t seed;               // of the order of threads and blocks
  uint64_t is_capturing;       // 0; otherwise a wait for the whole device fails, as during a stream capture
} stand_in_settings;

typedef struct stand_in_counts {
  uint64_t live_objects; // allocations, streams, events, modules, pools and holds on a context
  uint64_t device_bytes; // allocated now, or kept by a pool
  uint64_t calls;        // that can be made to fail, which calls that release or restore cannot
  uint64_t launches;
  uint64_t device_waits;    // for all of a context's streams, the host's included
  uint64_t unsafe_calls;    // that allocate, free, load or wait: those that a stream capture does not allow
  uint64_t unrelaxed_calls; // the unsafe calls made outside the relaxed capture mode
  uint64_t dirty_releases;  // allocations and pools that were released with any byte not zero
} stand_in_counts;

// Write to it only while no other thread is in the driver.
STAND_IN_EXPORT stand_in_settings *stand_in_configure(void);
STAND_IN_EXPORT stand_in_counts stand_in_count(void);
// Restores the first settings, and revives a lost device.
STAND_IN_EXPORT void stand_in_reset(void);
// The length of the calling thread's stack of contexts, and whether its capture mode is relaxed.
STAND_IN_EXPORT unsigned stand_in_context_depth(void);
STAND_IN_EXPORT bool stand_in_is_relaxed(void);

#endif
