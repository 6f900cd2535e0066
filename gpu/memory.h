// The backend's memory calls. Whatever may have held a caller's data is zeroed before the driver gets it back.
#ifndef ZKPOLY_GPU_MEMORY_H
#define ZKPOLY_GPU_MEMORY_H

#include "gpu/device.h"

zkpoly_status gpu_pool_create(gpu_device *device, zkpoly_error *error);
// Releases freed tables and the memory that nobody has borrowed. If there is any, it waits for the whole device.
zkpoly_status gpu_pool_trim(gpu_device *device, zkpoly_error *error);
// Waits for the whole device, and releases all.
void gpu_pool_destroy(gpu_device *device);

zkpoly_status gpu_free_bytes(backend *self, uint64_t *bytes, zkpoly_error *error);
zkpoly_status gpu_allocate(backend *self, uint32_t space, uint64_t bytes, void **memory, zkpoly_error *error);
void gpu_release(backend *self, uint32_t space, void *memory);
zkpoly_status gpu_borrow(backend *self, uint64_t bytes, void *stream, void **memory, zkpoly_error *error);
void gpu_give_back(backend *self, void *memory, void *stream);
zkpoly_status gpu_check_buffer(backend *self, const char *name, const zkpoly_buffer *buffer, zkpoly_error *error);
zkpoly_status gpu_copy(backend *self, const copy_region *region, void *stream, zkpoly_error *error);

#endif
