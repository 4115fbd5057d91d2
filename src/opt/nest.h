/* The loops that run a sink over its space, and the evaluation of its stream inside them. */
#pragma once

#include "ir/builder.h"
#include "opt/streams.h"

/* How a VIEW or an IOTA moves through the space. Axes are in loop order, outermost first. */
typedef struct {
    FrRef ref, owner;
    const FrType *array; /* NULL for an IOTA */
    FrRef cursor;        /* a pointer or an index, moved along the loops that are open */
    FrRef *strides;      /* 0 where it is broadcast */
    FrRef is_dense;      /* bool: it covers the space in loop order with no gap */
} FrAccess;

typedef struct FrNest FrNest;

/* Runs the innermost loop over [start, stop), updating `state`. */
typedef void FrRow(FrNest *n, FrRef start, FrRef stop, FrRef *state);
/* Takes the item at one point, where the accesses' cursors now are. */
typedef void FrPoint(FrNest *n, const FrRef *item, uint32_t flags, FrRef *state);

struct FrNest {
    FrBuilder *b;
    FrArena *scratch;
    const FrInst *sink;
    FrStream stream;
    uint32_t rank; /* at least 1 */
    FrRef *extents;
    FrRef count;               /* of points */
    FR_VEC(FrAccess) accesses; /* a FILL's destination comes first */

    /* From the sink. */
    FrRow *row;
    FrPoint *point;
    uint32_t nstate;

    /* From fr_plan_loops. */
    FrRef is_flat; /* bool: the innermost loop covers the whole space */
    FrRef is_unit; /* bool: the innermost strides that are not constants are the items' sizes */
};

FrNest fr_describe_nest(FrBuilder *b, const FrInst *sink, FrArena *scratch);
/* Once the accesses are final. */
void fr_plan_loops(FrNest *n);

/* Work is shared out along the outermost axis, or over all points if the nest is flat. */
FrRef fr_nest_length(const FrNest *n);
enum { FR_MAX_NEST_CHUNKS = 256 };
FrRef fr_count_chunks(const FrNest *n);

void fr_emit_loops(FrNest *n, FrRef start, FrRef stop, FrRef *state);
/* The usual FrRow: a loop that can be vectorised, a strided one, or a choice between them. */
void fr_emit_row(FrNest *n, FrRef start, FrRef stop, FrRef *state);

static inline uint32_t fr_access_flags(const FrAccess *access)
{
    return access->array->is_unaligned ? FR_UNALIGNED : 0;
}
