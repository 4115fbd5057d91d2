/* Kernels on the CPU. */
#pragma once

#include "ir/kernel.h"
#include "runtime/runtime.h"

/* What a launch needs to know about the code. It lives in the unit's `lasting` arena. */
typedef struct FrCpuKernel FrCpuKernel;

/* A kernel that syncs its grid keeps every block in memory. */
enum { FR_MAX_RESIDENT_THREADS = 1 << 20 };

/* Turns kernel->unit, in place, into an ordinary unit whose first function is an FrEntry. Then run
 * fr_simplify and fr_remove_dead, fr_count_references and fr_codegen_load. It cannot fail. */
const FrCpuKernel *fr_kernel_for_cpu(const FrKernel *kernel, FrArena *scratch);

/* Runs the grid on the thread pool, and gives the first fault or NULL. `entry` is the unit's first
 * function, and `arguments` has a slot for each of the kernel's parameters. The caller has checked
 * the launch against a device's limits (no size is 0, and a block has at most 1024 threads), and
 * has let go of the GIL, since a thread may print. */
FrFault *fr_launch_on_cpu(const FrCpuKernel *kernel, FrEntry *entry, const FrLaunch *launch,
                          const FrSlot *arguments);

/* What that code calls. */
extern const FrSymbol fr_cpu_kernel_symbols[];
