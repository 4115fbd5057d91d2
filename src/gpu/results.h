/* The new arrays that a function returns belong on the device, unless they are made from host
 * arguments and nothing of the device's. */
#pragma once

#include "gpu/memories.h"

typedef struct {
    FrMemory *memory;
    FrRef owner, data; /* the STOREs that return it; 0 for the items of a list */
} FrResult;

typedef FR_VEC(FrResult) FrResults;

/* Those that belong on the device and are not there yet. */
FrResults fr_find_stray_results(const FrMemories *memories, const FrCfg *cfg,
                                FrSignatureParts signature);

/* Returns a copy of each that is still on the host. */
void fr_upload_results(FrOffload *offload, FrFunc *fn, const FrResults *results, FrArena *scratch);
