/* Programs for CUDA devices. */
#pragma once

#include "runtime/device.h"

typedef struct {
    const char *name; /* the user's, for messages */
    const char *text, *symbol, *state_symbol;
    uint32_t nparams;
    FrFaultSites sites;
    bool syncs_grid;
} FrCudaKernel;

/* 75 for 7.5 */
int fr_cuda_capability(const FrDevice *device);
/* As it was given to fr_choose_cuda. */
const char *fr_cuda_libdevice(void);

/* The program keeps `name` and `sites`. Each failure is a fault with a `detail`. */
FrFault *fr_load_cuda(FrDevice *device, const FrCudaKernel *kernel, FrDeviceProgram **loaded);
