/* An inner loop that waits on its own last result, as an ordered sum or an escape-time iteration
 * does, cannot be vectorised. The loop around it can be: FR_LANES of its iterations run their inner
 * loops at once, one in each lane, and each keeps its own order of operations.
 *
 * Only a *region* of the outer loop's body is run so. It writes nothing, and needs nothing of
 * earlier iterations but their count. Its results go to a buffer, and the outer loop then goes on
 * one iteration at a time, taking them from there. So stores and exceptions keep their order.
 *
 * The region's scalar code remains. A batch *bails* to it when a check fails in any lane, when it
 * would read what one of its iterations writes, or when a guess about its shapes is wrong. */
#pragma once

#include "ir/lanes.h"
#include "opt/alias.h"
#include "opt/rewrite.h"
#include "opt/trips.h"

/* A bit for each of a region's blocks, by its place, and then one for the block that follows. */
typedef uint64_t FrBlockSet;
enum { FR_MOST_REGION_BLOCKS = 48 };

/* How a value differs from lane to lane. */
typedef enum { FR_UNSHAPED, FR_UNIFORM, FR_LINEAR, FR_VARYING } FrSpread;

typedef struct {
    FrSpread spread;
    int64_t step; /* between lanes if it is linear, or 0 if that is known only at run time */
} FrShape;

/* Blocks in which lanes may part ways. All of them run, in one line, under masks. */
typedef struct {
    FrBlockSet blocks; /* without the one whose branch leads in */
    FrBlockId join;
} FrMaskedPart;

/* What the batches of one function share. */
typedef struct {
    FrFunc *fn;
    FrArena *scratch;
    FrVectorUnit vectors;
    FrCfg cfg;
    FrLoopTree tree;
    FrAliases aliases;
    FrBlockIds *blocks_of; /* by loop, in reverse postorder */
    uint8_t *places;       /* by block: 1 more than its place in the region at hand, or 0 */
    FrShape *shapes;       /* by ref */
    bool *is_sliced;       /* by ref */
} FrBatcher;

typedef struct {
    FrBatcher *all;
    FrFunc *fn;
    const FrLoopNode *loop;
    FrCounter counter;

    /* The region runs from the terminator of its first block through the first `end_size`
     * instructions of `end`. */
    FrBlockIds blocks;
    FrBlockId end;
    uint32_t end_size;
    FrRefs slice;   /* what else of the loop each lane must work out first, in order */
    FrRefs results; /* what the rest of the loop uses of the region */
    FrRefs stores;  /* of the loop */

    FrBlockSet masked;
    FrMaskedPart parts[FR_MOST_REGION_BLOCKS]; /* by the place of the block that leads in */
    int64_t fewest_lanes; /* that must be active on average, for a masked loop to pay */
} FrBatch;

/* batch_region.c */
/* Gives false if the loop has no region. Otherwise fr_forget_region must follow. */
bool fr_find_region(FrBatch *batch);
void fr_forget_region(FrBatch *batch);
bool fr_is_in_region(const FrBatch *batch, FrRef ref);
bool fr_is_outside_loop(const FrBatch *batch, FrRef ref);
/* The constant by which a phi of the loop's header moves in each iteration, or 0. */
int64_t fr_step_of(const FrFunc *fn, const FrLoopNode *loop, FrRef phi);

typedef enum { FR_APART, FR_IN_OWN_ROW, FR_APART_IF_TESTED, FR_DEPENDENT } FrSeparation;
FrSeparation fr_separation(const FrBatch *batch, const FrInst *load, const FrInst *store);
/* Takes a constant number of bytes off the address, and gives it. */
int64_t fr_strip_offset(const FrFunc *fn, FrRef *address);

static inline uint32_t fr_place_of(const FrBatch *batch, FrBlockId id)
{
    return batch->all->places[id] - 1U;
}

static inline FrBlockSet fr_block_bit(const FrBatch *batch, FrBlockId id)
{
    return batch->all->places[id] ? (FrBlockSet)1 << fr_place_of(batch, id) : 0;
}

static inline bool fr_is_masked(const FrBatch *batch, FrBlockId id)
{
    return batch->masked & fr_block_bit(batch, id);
}

/* batch_shapes.c */
/* Finds the shapes and the masked parts. Gives false if something has no form with lanes, or if
 * lanes might read where an error would have kept the loop from going. */
bool fr_find_shapes(FrBatch *batch);
/* Has a lane left a masked loop that defines the value by the time that it is used in `user`? */
bool fr_has_left_loop(const FrBatch *batch, FrRef ref, FrBlockId user);
FrShape fr_shape_at(const FrBatch *batch, FrRef ref, FrBlockId user);
/* Is it a masked LOAD that gives each lane the same item every time? */
bool fr_is_loaded_once(const FrBatch *batch, FrRef ref);
/* What follows `from` on paths that avoid `stop`. */
FrBlockSet fr_reach(const FrBatch *batch, FrBlockId from, FrBlockId stop);

/* batch_costs.c */
/* Also sets `fewest_lanes`. */
bool fr_batch_pays(FrBatch *batch);
/* Is it worth a branch to skip the block when no lane is in it? */
bool fr_is_costly_block(const FrBatch *batch, FrBlockId id);
/* 0 unless LLVM is likely to unroll the loop whole. */
int64_t fr_unrolled_trips(const FrBatch *batch, const FrLoopNode *loop);
