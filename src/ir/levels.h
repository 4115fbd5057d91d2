/* The GPU-level IR: work over an index space, at one level of a device's hierarchy. */
#pragma once

#include "ir/builder.h"

typedef enum {
    FR_LEVEL_THREAD, /* a kernel whose threads share the space */
    /* A kernel whose groups share the space. All threads of a group run the body alike, so it
     * writes only through in-group operations. */
    FR_LEVEL_GROUP,
    FR_LEVEL_IN_GROUP, /* the threads of the group around it share the space */
} FrLevel;

typedef enum {
    FR_VIRTUALISED,     /* the grid loops over the space */
    FR_NOT_VIRTUALISED, /* the grid covers the space, perhaps with some to spare */
    FR_FULL,            /* the grid is exactly the axes that are not sequential */
} FrVirtualisation;

/* The function's last parameters stand for the captures. */
typedef struct {
    FrFunc *fn;
    FrRefs captures;
} FrClosure;

/* A segmented operation or a device body. A row is all points that differ only in their last
 * `ninner` indices; a map has no rows. */
typedef struct FrWork {
    FrOp op;
    FrFlags flags; /* FR_ORDERED, FR_COMPENSATED, FR_ROWS_ADJACENT */
    const char *name;
    FrLevel level;
    FrVirtualisation mode;
    uint64_t sequential;      /* FR_FULL: a bit for each axis that every worker loops over */
    FrRef groups, group_size; /* 0 if it has no grid */
    uint32_t rank, ninner;
    FrRef *extents;

    const FrType *item; /* fr_none unless it combines items */
    FrFunc *combine;    /* takes two items, and is associative */
    FrRef *identity;    /* of `combine` */
    FrRef *initial;     /* SEG_SCAN: what comes before each row */
    /* From indices to an item. A SEG_HIST's gives an int64 bin first, which is negative for none.
     */
    FrClosure body;
    /* Takes indices and a result: a row's for SEG_REDUCE, a point's for SEG_SCAN. Without one, a
     * reduction has one row, is in a group, and gives its result through PART. A SEG_HIST's takes a
     * bin and a sum of items, and adds it atomically. */
    FrClosure store;
} FrWork;

static inline bool fr_is_work(const FrInst *inst)
{
    return fr_op_info[inst->op].effects & FR_AS_WORK;
}

FrRef fr_emit_work(FrBuilder *b, const FrWork *work);
/* Its values are the instruction's operands, and no copies of them. */
FrWork fr_work_of(const FrInst *inst);

/* Those of `body`, `combine` and `store` that it has. */
typedef struct {
    FrFunc *at[3];
    uint32_t n;
} FrWorkFuncs;

FrWorkFuncs fr_work_funcs(const FrWork *work);

/* As "fold2 thread virtualised ...", for a listing. */
const char *fr_describe_work(FrArena *arena, const FrWork *work);

/* What is wrong with the levels, sizes or bodies in `fn`, as one sentence, or NULL. */
const char *fr_verify_levels(const FrFunc *fn, FrArena *scratch);
