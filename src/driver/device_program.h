/* From a kernel to a program that fr_device_launch can run. */
#pragma once

#include "ir/kernel.h"
#include "runtime/device.h"

/* May change the kernel, and must run under fr_guarded. The program refers to the unit's lasting
 * arena, and not to its IR. On failure it gives NULL, with one reason in *problem, in `scratch`.
 *
 * For OpenCL, each pointer has to come from one kind of memory (a parameter, SHARED, STACK or a
 * SYMBOL) by OFFSET, PHI and SELECT. Barriers are slower there unless all threads of a group
 * plainly reach the same ones, and the kernel has no CHECK. */
FrDeviceProgram *fr_program_for_device(FrKernel *kernel, FrDevice *device, FrArena *scratch,
                                       const char **problem);
