/* Gives work on a device its own copy of the host's arrays that it reads. */
#pragma once

#include "gpu/memories.h"

/* A sink in host code, or a FORK with its region. */
typedef struct {
    FrRef ref;
    FrBlockIds region;
    bool is_in_loop;
} FrWork;

/* Is the size of the memory that this pointer leads into known? */
bool fr_can_upload(const FrFunc *fn, FrRef pointer);

/* Puts the copies just before the work. The function keeps its blocks. */
void fr_upload_inputs(FrOffload *offload, FrFunc *fn, const FrMemories *memories, FrWork work);
