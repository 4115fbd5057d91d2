/* From fused array IR, through the GPU-level IR of ir/levels.h, to host code and kernels.
 *
 * The passes go between fusion and fr_expand_parallel_ops, each followed by fr_simplify and
 * fr_remove_dead. They act on what is flagged FR_ON_DEVICE:
 *
 * - A sink. All its views, and all memory that its bodies reach, are the device's.
 * - A prange's FORK. All memory in its region is the device's, but for the list that carries its
 *   reductions. The region, that list and the loop that folds it need no flag and no change.
 * - An ALLOCATE. It gives an FrDeviceMemory, and an OFFSET from it gives an FrAddress, with the
 *   data at FR_DATA_OFFSET as ever. FR_ZEROED is honoured.
 * - A LOAD or a STORE in host code. It joins a device body, or else becomes a transfer.
 *
 * Code for a kernel has no CALL, CALL_C or PRINT. A failed check is raised by its own launch. */
#pragma once

#include "ir/ir.h"
#include "runtime/plan.h"

typedef struct {
    FrUnit *unit;
    FrDevicePlan *plan; /* from driver/device_plan.h; one for the unit */
    /* The first thing that the device cannot do, to follow "a device cannot". */
    const char *obstacle;
    FrSpan where;
} FrOffload;

/* Gives the IR that inspect_gpu() prints. fr_verify checks its levels. */
void fr_make_segments(FrOffload *offload, FrFunc *fn, FrArena *scratch);

/* Leaves no GPU-level operation and no flag. Adds kernels and transfers to the plan. */
void fr_extract_kernels(FrOffload *offload, FrFunc *fn, FrArena *scratch);
