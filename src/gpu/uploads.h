/* Gives work on a device its own copy of the host's arrays that it reads. */
#pragma once

#include "gpu/memories.h"
#include "ir/builder.h"

/* A sink in host code, or a FORK with its region. */
typedef struct {
    FrRef ref;
    FrBlockIds region;
    bool is_in_loop;
} FrHostWork;

/* `count` items of `item_size` bytes, from `offset` bytes after a root. */
typedef struct {
    FrRef count;
    int64_t item_size, offset;
} FrExtent;

/* Copies the host's memory to new memory of the device, and gives that one's owner. */
FrRef fr_upload(FrOffload *offload, FrBuilder *b, FrRef root, FrExtent extent);

/* Is the size of the memory that this pointer leads into known? */
bool fr_can_upload(const FrFunc *fn, FrRef pointer);

/* Puts the copies just before the work. The function keeps its blocks. */
void fr_upload_inputs(FrOffload *offload, FrFunc *fn, const FrMemories *memories, FrHostWork work);
