/* Programs for OpenCL devices. */
#pragma once

#include "runtime/device.h"

#define FR_OPENCL_ENTRY "fr_kernel"

/* Where a kernel's parameter comes from. A pointer becomes a buffer and a long offset. */
typedef struct {
    uint32_t slot;
    uint32_t size; /* 0 for a pointer */
} FrOpenClParam;

/* The entry takes a buffer of `constants`, a buffer for the fault record, the group's local memory,
 * an int that says how much of that is dynamic, and then `params`. */
typedef struct {
    const char *name; /* the user's, for messages */
    const char *source;
    FR_VEC(FrOpenClParam) params;
    FrFaultSites sites;
    const char *constants;
    int64_t constant_bytes;
    int64_t static_local_bytes; /* the dynamic part follows */
    int64_t private_bytes;
} FrOpenClKernel;

/* The program keeps `name`, `params` and `sites`. Each failure is a fault with a `detail`. */
FrFault *fr_load_opencl(FrDevice *device, const FrOpenClKernel *kernel, FrDeviceProgram **loaded);
