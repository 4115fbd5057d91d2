/* The part of OpenCL 1.2 that is used, and an open device. Private to this folder. */
#pragma once

#include "runtime/device_kind.h"

typedef struct FrClObject *FrCl; /* a platform, device, context, queue, buffer, program or kernel */

/* A command's events to wait for and to give. The queue is in order, so none are needed. */
#define FR_CL_EVENTS uint32_t, const void *, void *
#define FR_NO_EVENTS 0, NULL, NULL

/* clang-format off */
#define FR_CL_FUNCTIONS(X) \
    X(int32_t, GetPlatformIDs, uint32_t, FrCl *, uint32_t *) \
    X(int32_t, GetDeviceIDs, FrCl, uint64_t, uint32_t, FrCl *, uint32_t *) \
    X(int32_t, GetDeviceInfo, FrCl, uint32_t, size_t, void *, size_t *) \
    X(FrCl, CreateContext, const intptr_t *, uint32_t, const FrCl *, void *, void *, int32_t *) \
    X(int32_t, ReleaseContext, FrCl) \
    X(FrCl, CreateCommandQueue, FrCl, FrCl, uint64_t, int32_t *) \
    X(int32_t, Flush, FrCl) \
    X(int32_t, Finish, FrCl) \
    X(FrCl, CreateBuffer, FrCl, uint64_t, size_t, void *, int32_t *) \
    X(int32_t, ReleaseMemObject, FrCl) \
    X(int32_t, EnqueueReadBuffer, FrCl, FrCl, uint32_t, size_t, size_t, void *, FR_CL_EVENTS) \
    X(int32_t, EnqueueWriteBuffer, FrCl, FrCl, uint32_t, size_t, size_t, const void *, FR_CL_EVENTS) \
    X(int32_t, EnqueueCopyBuffer, FrCl, FrCl, FrCl, size_t, size_t, size_t, FR_CL_EVENTS) \
    X(int32_t, EnqueueFillBuffer, FrCl, FrCl, const void *, size_t, size_t, size_t, FR_CL_EVENTS) \
    X(FrCl, CreateProgramWithSource, FrCl, uint32_t, const char *const *, const size_t *, int32_t *) \
    X(int32_t, BuildProgram, FrCl, uint32_t, const FrCl *, const char *, void *, void *) \
    X(int32_t, GetProgramBuildInfo, FrCl, FrCl, uint32_t, size_t, void *, size_t *) \
    X(int32_t, ReleaseProgram, FrCl) \
    X(FrCl, CreateKernel, FrCl, const char *, int32_t *) \
    X(int32_t, GetKernelWorkGroupInfo, FrCl, FrCl, uint32_t, size_t, void *, size_t *) \
    X(int32_t, SetKernelArg, FrCl, uint32_t, size_t, const void *) \
    X(int32_t, ReleaseKernel, FrCl) \
    X(int32_t, EnqueueNDRangeKernel, FrCl, FrCl, uint32_t, const size_t *, const size_t *, \
      const size_t *, FR_CL_EVENTS)

typedef struct {
#define X(result, name, ...) result (*name)(__VA_ARGS__);
    FR_CL_FUNCTIONS(X)
#undef X
} FrClApi;
/* clang-format on */

typedef struct {
    FrDevice base;
    const FrClApi *api;
    FrCl id, context, queue;
    bool can_round_float32; /* division and square roots, as IEEE 754 says */
    char model[256];
} FrClDevice;

/* opencl_api.c. Loading the library is for one thread at a time. */
FrFault *fr_load_opencl_api(const FrClApi **api);
bool fr_cl_is_exhausted(int32_t status);
/* NULL for success. `function` has no "cl" in front. */
FrFault *fr_cl_check(const char *device, const char *function, int32_t status);

/* For the functions that return a status. */
#define FR_CL(device, function, ...) \
    fr_cl_check((device)->base.name, #function, (device)->api->function(__VA_ARGS__))

/* opencl_memory.c */
extern const FrDeviceOps fr_opencl_ops;

typedef struct {
    FrCl buffer; /* NULL if the address is not near one of this device's */
    int64_t offset, size;
} FrClPlace;

FrClPlace fr_cl_locate(const FrClDevice *device, FrAddress address);
