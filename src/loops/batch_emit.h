/* Builds the code of a batch; see batch.h. */
#pragma once

#include "loops/batch.h"

typedef struct {
    FrRef value;         /* with lanes if it varies, and otherwise that of the first lane */
    FrRef step;          /* if it is linear */
    FrRef kept;          /* a slot with each lane's last value, if a masked loop hands it on */
    FrRef items, loaded; /* if it is loaded once: slots with them, and a bit for each one so far */
} FrLaneValue;

/* The addresses from `low` up to `high`, as int64s. */
typedef struct {
    FrRef low, high;
} FrSpanOfBytes;

typedef struct {
    const FrBatch *batch;
    FrBuilder b;
    FrLaneValue *values; /* by the original's ref */
    FrRef mask;          /* the lanes that are in the current block; 0 for all */
    FrBlockId bail;
    FrRef credit; /* a slot that masked loops add their gain or loss to */
} FrBatchEmitter;

/* batch_values.c */
/* A mask is what MASK gives. */
FrRef fr_lane_bits(FrBuilder *b, FrRef mask); /* an int64 */
FrRef fr_any_lane(FrBuilder *b, FrRef mask);
/* Those lanes of the mask, which may be 0, in which the condition has this value. */
FrRef fr_narrow_mask(FrBuilder *b, FrRef mask, FrRef condition, bool value);
FrRef fr_blend(FrBuilder *b, FrRef mask, FrRef inside, FrRef outside);
/* Variables with lanes, which LLVM puts in registers. */
FrRef fr_new_lanes_slot(FrBuilder *b, const FrType *item);
FrRef fr_load_lanes(FrBuilder *b, FrRef slot, const FrType *item);
void fr_store_lanes(FrBuilder *b, FrRef slot, FrRef value);

void fr_bail_unless(FrBatchEmitter *e, FrRef condition);
/* The original's value as the block `user` sees it. */
FrLaneValue fr_lane_value(FrBatchEmitter *e, FrRef ref, FrBlockId user);
/* The same, always with lanes. */
FrRef fr_each_lane(FrBatchEmitter *e, FrRef ref, FrBlockId user);
/* For anything but a phi or a terminator. */
void fr_emit_for_lanes(FrBatchEmitter *e, FrRef ref);
/* Whether it may run when no lane is in its block. */
bool fr_can_run_idle(const FrBatch *batch, FrRef ref);
/* The slice, and what else comes before the region. */
void fr_begin_batch(FrBatchEmitter *e);

/* batch_flow.c */
/* Goes on building at the region's end. */
void fr_emit_region(FrBatchEmitter *e);
