/* Compute follows data: decides, for each operation and allocation, between host and device. */
#pragma once

#include "gpu/segments.h"

/* One slot of an entry's arguments. */
typedef struct FrArgumentPart {
    const char *name; /* of its parameter */
    bool is_on_device;
    bool holds_items; /* it is part of an array or a list */
} FrArgumentPart;

typedef struct {
    const FrArgumentPart *arguments;
    const FrType *result;
} FrSignatureParts;

/* Needs a unit's entry after fusion. Sets FR_ON_DEVICE as segments.h asks, and copies to the device
 * the host's arrays that its work reads. Gives the reason, in `lasting`, if that cannot be done. */
FrDiag *fr_infer_residence(FrOffload *offload, FrFunc *fn, FrSignatureParts signature,
                           FrArena *lasting, FrArena *scratch);
