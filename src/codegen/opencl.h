/* From a kernel to OpenCL C 1.2. No name that the user chose appears in the text. */
#pragma once

#include "ir/kernel.h"
#include "runtime/opencl.h"

/* Gives NULL, or why the device cannot run the kernel. The source, the constants and the reason are
 * in `scratch`; the rest of `made` is in the unit's lasting arena. */
const char *fr_emit_opencl(const FrKernel *kernel, const FrDeviceFacts *device, FrArena *scratch,
                           FrOpenClKernel *made);
